// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/onednn/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"convolution", {84.2, 12.6, 28.5, 41.1}, 7100},
    {"depthwise convolution", {44.4, 75.8, 39, 114}, 16000},
    {"deconvolution", {68.2, 13.8, 31.4, 0}, 33000},
    {"uncommon convolution", {75, 1.97, 31.8, 29.7}, 4500},
    {"matmul", {78.8, 6.93, 0, 0}, 13000},
    {"8-bit convolution", {411, 8.48, 16.3, 23.6}, 7700},
    {"uncommon 8-bit convolution", {754, 1.08, 33.3, 33.1}, 4000},
    {"8-bit depthwise convolution", {90.1, 9.09, 33.3, 25.4}, 13000},
    {"max pooling", {0, 7.75, 0, 55.9}, 2800},
    {"average pooling", {0, 38, 0, 18.3}, 12000},
    {"softmax", {0, 1.13, 0, 23.1}, 11000},
    {"layer normalization", {0, 2.99, 0, 42.3}, 7400},
    {"Relu", {0, 5.23, 0, 22.4}, 3500},
    {"Sigmoid", {0, 1.78, 0, 50.8}, 6900},
    {"Tanh", {0, 0.297, 0, 35.5}, 2700},
    {"GeluTanh", {0, 0.258, 0, 36}, 3000},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"convolution", {108, 6.62, 18.9, 35}, 7700},
    {"depthwise convolution", {113, 80.2, 8.71, 46.2}, 17000},
    {"deconvolution", {95.4, 6.46, 35.1, 0}, 30000},
    {"uncommon convolution", {109, 1.42, 34.6, 25}, 4700},
    {"matmul", {92.7, 10, 0, 0}, 9400},
    {"8-bit convolution", {411, 8.48, 16.3, 23.6}, 7700},
    {"uncommon 8-bit convolution", {754, 1.08, 33.3, 33.1}, 4000},
    {"8-bit depthwise convolution", {90.1, 9.09, 33.3, 25.4}, 13000},
    {"max pooling", {0, 11.2, 0, 48.5}, 4300},
    {"average pooling", {0, 44.1, 0, 16.7}, 8500},
    {"softmax", {0, 1.89, 0, 27.6}, 6700},
    {"layer normalization", {0, 2.82, 0, 91.9}, 5800},
    {"Relu", {0, 8.74, 0, 66.2}, 3700},
    {"Sigmoid", {0, 1.88, 0, 57.7}, 4600},
    {"Tanh", {0, 1.82, 0, 45.9}, 4000},
    {"GeluTanh", {0, 1.4, 0, 37.7}, 3500},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"convolution", {125, 5.93, 20.1, 36.2}, 9400},
    {"depthwise convolution", {129, 51.6, 33.2, 45.6}, 24000},
    {"deconvolution", {103, 6.9, 35, 0}, 40000},
    {"uncommon convolution", {128, 1.5, 41.2, 22.3}, 17000},
    {"matmul", {99.1, 13.4, 0, 0}, 11000},
    {"bfloat16 convolution", {251, 6.46, 20.3, 27.1}, 8500},
    {"uncommon bfloat16 convolution", {227, 2.01, 36, 27.2}, 4900},
    {"8-bit convolution", {472, 10.2, 19.5, 43.5}, 5900},
    {"uncommon 8-bit convolution", {550, 2.06, 33.3, 33}, 4000},
    {"8-bit depthwise convolution", {108, 10.8, 33.5, 31.2}, 11000},
    {"max pooling", {0, 15, 0, 43}, 8300},
    {"average pooling", {0, 46.7, 0, 15.1}, 11000},
    {"softmax", {0, 1.64, 0, 39.1}, 8400},
    {"layer normalization", {0, 3.72, 0, 33.8}, 5600},
    {"Relu", {0, 5.91, 0, 27.3}, 4600},
    {"Sigmoid", {0, 2.14, 0, 48}, 5500},
    {"Tanh", {0, 2.03, 0, 49.6}, 5200},
    {"GeluTanh", {0, 1.48, 0, 45.7}, 4500},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"convolution", {125, 5.93, 6.7, 18.1}, 9400},
    {"depthwise convolution", {129, 51.6, 11.1, 22.8}, 24000},
    {"deconvolution", {103, 6.9, 11.7, 0}, 40000},
    {"uncommon convolution", {128, 1.5, 13.7, 11.2}, 17000},
    {"matmul", {99.1, 13.4, 0, 0}, 11000},
    {"bfloat16 convolution", {1800, 4, 10, 12}, 7400},
    {"uncommon bfloat16 convolution", {227, 2.01, 12, 13.6}, 4900},
    {"8-bit convolution", {3100, 5, 10, 12}, 7500},
    {"uncommon 8-bit convolution", {550, 2.06, 11.1, 16.5}, 4000},
    {"8-bit depthwise convolution", {108, 10.8, 11.2, 15.6}, 11000},
    {"max pooling", {0, 15, 0, 21.5}, 8300},
    {"average pooling", {0, 46.7, 0, 7.55}, 11000},
    {"softmax", {0, 1.64, 0, 19.6}, 8400},
    {"layer normalization", {0, 3.72, 0, 16.9}, 5600},
    {"Relu", {0, 5.91, 0, 13.7}, 4600},
    {"Sigmoid", {0, 2.14, 0, 24}, 5500},
    {"Tanh", {0, 2.03, 0, 24.8}, 5200},
    {"GeluTanh", {0, 1.48, 0, 22.9}, 4500},
    {"split convolution", {1800, 4, 10, 12}, 7400},
});
// clang-format on

}  // namespace

std::span<const Rate> OneDnnRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
