// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/onednn/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"convolution", {94.5, 6.44, 25.8, 150}, 7100},
    {"depthwise convolution", {32.2, 45.5, 30.4, 96}, 10000},
    {"deconvolution", {80.3, 15.8, 27.4, 0}, 53000},
    {"uncommon convolution", {91.8, 1.06, 21.7, 41.2}, 4500},
    {"matmul", {73, 6.07, 0, 0}, 13000},
    {"8-bit convolution", {482, 9.1, 17.8, 28.2}, 7700},
    {"uncommon 8-bit convolution", {663, 1.43, 33.3, 33.1}, 4000},
    {"8-bit depthwise convolution", {115, 11.4, 33.4, 27.2}, 12000},
    {"recurrent layer", {100, 1, 35, 80}, 20000},
    {"max pooling", {0, 8.18, 0, 72.3}, 8000},
    {"average pooling", {0, 30.3, 0, 18.9}, 17000},
    {"softmax", {0, 0.902, 0, 47.3}, 7800},
    {"layer normalization", {0, 2.11, 0, 54.3}, 8700},
    {"Relu", {0, 5.51, 0, 53.2}, 6100},
    {"Sigmoid", {0, 1.43, 0, 45.9}, 7600},
    {"Tanh", {0, 0.297, 0, 35.5}, 2700},
    {"GeluTanh", {0, 0.258, 0, 36}, 3000},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"convolution", {124, 9.42, 24.7, 42.4}, 5100},
    {"depthwise convolution", {113, 88.9, 31.9, 83.8}, 12000},
    {"deconvolution", {103, 6.74, 41.9, 0}, 49000},
    {"uncommon convolution", {123, 3.09, 33.8, 13.4}, 4600},
    {"matmul", {107, 6.75, 0, 0}, 7400},
    {"8-bit convolution", {482, 9.1, 17.8, 28.2}, 7700},
    {"uncommon 8-bit convolution", {663, 1.43, 33.3, 33.1}, 4000},
    {"8-bit depthwise convolution", {115, 11.4, 33.4, 27.2}, 12000},
    {"recurrent layer", {100, 1, 35, 80}, 20000},
    {"max pooling", {0, 10.5, 0, 81.9}, 5000},
    {"average pooling", {0, 35.8, 0, 18}, 13000},
    {"softmax", {0, 1.66, 0, 39.8}, 9600},
    {"layer normalization", {0, 3.19, 0, 52.4}, 5500},
    {"Relu", {0, 8.14, 0, 75.6}, 4700},
    {"Sigmoid", {0, 2.47, 0, 50.3}, 6100},
    {"Tanh", {0, 1.85, 0, 42.4}, 4700},
    {"GeluTanh", {0, 1.45, 0, 41.5}, 4200},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"convolution", {111, 7.43, 19.1, 31.2}, 5400},
    {"depthwise convolution", {105, 17.9, 30.7, 65.1}, 13000},
    {"deconvolution", {104, 2.47, 27.1, 0}, 41000},
    {"uncommon convolution", {109, 1.33, 26.5, 20.2}, 4700},
    {"matmul", {87.8, 62.7, 0, 0}, 11000},
    {"bfloat16 convolution", {223, 7.36, 21, 19.4}, 7400},
    {"uncommon bfloat16 convolution", {195, 9.74, 39.2, 37.4}, 3900},
    {"8-bit convolution", {430, 8.9, 18.4, 42.9}, 6000},
    {"uncommon 8-bit convolution", {482, 1.89, 33.3, 33}, 4000},
    {"8-bit depthwise convolution", {98.6, 9.87, 33.7, 26.2}, 11000},
    {"recurrent layer", {100, 1, 35, 80}, 20000},
    {"max pooling", {0, 9.71, 0, 95.5}, 3600},
    {"average pooling", {0, 48.7, 0, 23.8}, 16000},
    {"softmax", {0, 1.7, 0, 56}, 9300},
    {"layer normalization", {0, 3.33, 0, 63.2}, 5300},
    {"Relu", {0, 6.11, 0, 33.3}, 3700},
    {"Sigmoid", {0, 2.08, 0, 37.5}, 4800},
    {"Tanh", {0, 2.04, 0, 60.2}, 4500},
    {"GeluTanh", {0, 1.54, 0, 42.2}, 4000},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"convolution", {111, 7.43, 10, 15.6}, 5400},
    {"depthwise convolution", {105, 17.9, 10, 32.5}, 13000},
    {"deconvolution", {104, 2.47, 10, 0}, 41000},
    {"uncommon convolution", {109, 1.33, 10, 10.1}, 4700},
    {"matmul", {87.8, 62.7, 0, 0}, 11000},
    {"bfloat16 convolution", {1800, 4, 10, 12}, 7400},
    {"uncommon bfloat16 convolution", {195, 9.74, 10, 18.7}, 3900},
    {"8-bit convolution", {3100, 5, 10, 12}, 7500},
    {"uncommon 8-bit convolution", {482, 1.89, 10, 16.5}, 4000},
    {"8-bit depthwise convolution", {98.6, 9.87, 10, 13.1}, 11000},
    {"recurrent layer", {100, 1, 35, 80}, 20000},
    {"max pooling", {0, 9.71, 0, 47.8}, 3600},
    {"average pooling", {0, 48.7, 0, 11.9}, 16000},
    {"softmax", {0, 1.7, 0, 28}, 9300},
    {"layer normalization", {0, 3.33, 0, 31.6}, 5300},
    {"Relu", {0, 6.11, 0, 16.6}, 3700},
    {"Sigmoid", {0, 2.08, 0, 18.8}, 4800},
    {"Tanh", {0, 2.04, 0, 30.1}, 4500},
    {"GeluTanh", {0, 1.54, 0, 21.1}, 4000},
    {"split convolution", {1800, 4, 10, 12}, 7400},
});
// clang-format on

}  // namespace

std::span<const Rate> OneDnnRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
