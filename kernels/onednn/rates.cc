// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/onednn/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"convolution", {111, 5.59, 32.7, 90.8}, 6700},
    {"depthwise convolution", {51, 25.4, 28.7, 54.9}, 12000},
    {"deconvolution", {92.6, 16.7, 13.6, 0}, 42000},
    {"uncommon convolution", {105, 1.78, 24.8, 40}, 13000},
    {"matmul", {90.9, 4.53, 0, 0}, 10000},
    {"8-bit convolution", {456, 8.64, 16, 25.5}, 6600},
    {"uncommon 8-bit convolution", {730, 1.19, 33.3, 33.1}, 2000},
    {"8-bit depthwise convolution", {101, 10.1, 33.2, 29.4}, 12000},
    {"max pooling", {0, 12.5, 0, 44.6}, 13000},
    {"average pooling", {0, 32.9, 0, 15.1}, 8000},
    {"softmax", {0, 0.964, 0, 49.6}, 7500},
    {"layer normalization", {0, 2.25, 0, 120}, 5200},
    {"Relu", {0, 9.78, 0, 23}, 8100},
    {"Sigmoid", {0, 1.6, 0, 87.2}, 3900},
    {"Tanh", {0, 0.297, 0, 35.5}, 2700},
    {"GeluTanh", {0, 0.258, 0, 36}, 3000},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"convolution", {114, 18.1, 20.6, 33.2}, 6700},
    {"depthwise convolution", {107, 49.2, 34.4, 60.5}, 14000},
    {"deconvolution", {113, 1.03, 35.5, 0}, 32000},
    {"uncommon convolution", {114, 11.2, 39.8, 7.77}, 14000},
    {"matmul", {85.6, 15.1, 0, 0}, 8800},
    {"8-bit convolution", {456, 8.64, 16, 25.5}, 6600},
    {"uncommon 8-bit convolution", {730, 1.19, 33.3, 33.1}, 2000},
    {"8-bit depthwise convolution", {101, 10.1, 33.2, 29.4}, 12000},
    {"max pooling", {0, 11.6, 0, 39.3}, 5400},
    {"average pooling", {0, 50.9, 0, 12.6}, 6800},
    {"softmax", {0, 1.71, 0, 40.7}, 6900},
    {"layer normalization", {0, 3.08, 0, 65.7}, 5900},
    {"Relu", {0, 13.7, 0, 56.3}, 5100},
    {"Sigmoid", {0, 2.33, 0, 55.8}, 4000},
    {"Tanh", {0, 1.85, 0, 40.3}, 3500},
    {"GeluTanh", {0, 1.47, 0, 51.4}, 3100},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"convolution", {113, 9.9, 22.4, 35.2}, 6800},
    {"depthwise convolution", {119, 10.3, 33.6, 46.4}, 11000},
    {"deconvolution", {94.9, 9.48, 31.3, 0}, 37000},
    {"uncommon convolution", {104, 1.99, 37.4, 18.8}, 2100},
    {"matmul", {85.5, 7.03, 0, 0}, 8700},
    {"bfloat16 convolution", {228, 8.23, 19.4, 19}, 7400},
    {"uncommon bfloat16 convolution", {207, 2.34, 16.6, 19.5}, 15000},
    {"8-bit convolution", {452, 8.16, 15.9, 25.8}, 7500},
    {"uncommon 8-bit convolution", {747, 1.18, 33.3, 33.1}, 2000},
    {"8-bit depthwise convolution", {103, 10.3, 33.3, 26}, 12000},
    {"max pooling", {0, 12.1, 0, 45.2}, 1700},
    {"average pooling", {0, 33.6, 0, 13.5}, 18000},
    {"softmax", {0, 1.44, 0, 53.4}, 7000},
    {"layer normalization", {0, 2.72, 0, 48.8}, 5300},
    {"Relu", {0, 6.72, 0, 15.8}, 5200},
    {"Sigmoid", {0, 2.2, 0, 30.4}, 5300},
    {"Tanh", {0, 1.72, 0, 48.3}, 4100},
    {"GeluTanh", {0, 1.22, 0, 37.5}, 3600},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"convolution", {113, 9.9, 7.47, 17.6}, 6800},
    {"depthwise convolution", {119, 10.3, 11.2, 23.2}, 11000},
    {"deconvolution", {94.9, 9.48, 10.4, 0}, 37000},
    {"uncommon convolution", {104, 1.99, 12.5, 9.4}, 2100},
    {"matmul", {85.5, 7.03, 0, 0}, 8700},
    {"bfloat16 convolution", {1800, 4, 10, 12}, 7400},
    {"uncommon bfloat16 convolution", {207, 2.34, 5.53, 9.75}, 15000},
    {"8-bit convolution", {3100, 5, 10, 12}, 7500},
    {"uncommon 8-bit convolution", {747, 1.18, 11.1, 16.6}, 2000},
    {"8-bit depthwise convolution", {103, 10.3, 11.1, 13}, 12000},
    {"max pooling", {0, 12.1, 0, 22.6}, 1700},
    {"average pooling", {0, 33.6, 0, 6.75}, 18000},
    {"softmax", {0, 1.44, 0, 26.7}, 7000},
    {"layer normalization", {0, 2.72, 0, 24.4}, 5300},
    {"Relu", {0, 6.72, 0, 7.9}, 5200},
    {"Sigmoid", {0, 2.2, 0, 15.2}, 5300},
    {"Tanh", {0, 1.72, 0, 24.1}, 4100},
    {"GeluTanh", {0, 1.22, 0, 18.8}, 3600},
    {"split convolution", {1800, 4, 10, 12}, 7400},
});
// clang-format on

}  // namespace

std::span<const Rate> OneDnnRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
