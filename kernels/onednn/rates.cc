// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/onednn/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"convolution", {100, 0, 20, 40}, 5000},
    {"depthwise convolution", {40, 10, 0, 40}, 5000},
    {"deconvolution", {100, 6, 20, 0}, 5000},
    {"uncommon convolution", {100, 0, 20, 40}, 3000},
    {"matmul", {90, 6, 20, 40}, 3000},
    {"8-bit convolution", {350, 8, 20, 40}, 5000},
    {"8-bit depthwise convolution", {60, 8, 0, 40}, 5000},
    {"max pooling", {0, 12, 0, 20}, 1500},
    {"average pooling", {0, 12, 0, 20}, 1500},
    {"softmax", {0, 2, 0, 20}, 1500},
    {"layer normalization", {0, 3, 0, 20}, 1500},
    {"Relu", {0, 8, 0, 20}, 1500},
    {"Sigmoid", {0, 2, 0, 20}, 1500},
    {"Tanh", {0, 2, 0, 20}, 1500},
    {"GeluTanh", {0, 1, 0, 20}, 1500},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"convolution", {100, 0, 20, 40}, 5000},
    {"depthwise convolution", {40, 10, 0, 40}, 5000},
    {"deconvolution", {100, 6, 20, 0}, 5000},
    {"uncommon convolution", {100, 0, 20, 40}, 3000},
    {"matmul", {90, 6, 20, 40}, 3000},
    {"8-bit convolution", {350, 8, 20, 40}, 5000},
    {"8-bit depthwise convolution", {60, 8, 0, 40}, 5000},
    {"max pooling", {0, 12, 0, 20}, 1500},
    {"average pooling", {0, 12, 0, 20}, 1500},
    {"softmax", {0, 2, 0, 20}, 1500},
    {"layer normalization", {0, 3, 0, 20}, 1500},
    {"Relu", {0, 8, 0, 20}, 1500},
    {"Sigmoid", {0, 2, 0, 20}, 1500},
    {"Tanh", {0, 2, 0, 20}, 1500},
    {"GeluTanh", {0, 1, 0, 20}, 1500},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"convolution", {100, 0, 20, 40}, 5000},
    {"depthwise convolution", {40, 10, 0, 40}, 5000},
    {"deconvolution", {100, 6, 20, 0}, 5000},
    {"uncommon convolution", {100, 0, 20, 40}, 3000},
    {"matmul", {90, 6, 20, 40}, 3000},
    {"bfloat16 convolution", {190, 0, 20, 40}, 5000},
    {"uncommon bfloat16 convolution", {150, 4, 0, 0}, 5000},
    {"8-bit convolution", {350, 8, 20, 40}, 5000},
    {"8-bit depthwise convolution", {60, 8, 0, 40}, 5000},
    {"max pooling", {0, 12, 0, 20}, 1500},
    {"average pooling", {0, 12, 0, 20}, 1500},
    {"softmax", {0, 2, 0, 20}, 1500},
    {"layer normalization", {0, 3, 0, 20}, 1500},
    {"Relu", {0, 8, 0, 20}, 1500},
    {"Sigmoid", {0, 2, 0, 20}, 1500},
    {"Tanh", {0, 2, 0, 20}, 1500},
    {"GeluTanh", {0, 1, 0, 20}, 1500},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"convolution", {100, 0, 20, 40}, 5000},
    {"depthwise convolution", {40, 10, 0, 40}, 5000},
    {"deconvolution", {100, 6, 20, 0}, 5000},
    {"uncommon convolution", {100, 0, 20, 40}, 3000},
    {"matmul", {90, 6, 20, 40}, 3000},
    {"bfloat16 convolution", {190, 0, 20, 40}, 5000},
    {"uncommon bfloat16 convolution", {150, 4, 0, 0}, 5000},
    {"split convolution", {190, 3, 20, 40}, 5000},
    {"8-bit convolution", {350, 8, 20, 40}, 5000},
    {"8-bit depthwise convolution", {60, 8, 0, 40}, 5000},
    {"max pooling", {0, 12, 0, 20}, 1500},
    {"average pooling", {0, 12, 0, 20}, 1500},
    {"softmax", {0, 2, 0, 20}, 1500},
    {"layer normalization", {0, 3, 0, 20}, 1500},
    {"Relu", {0, 8, 0, 20}, 1500},
    {"Sigmoid", {0, 2, 0, 20}, 1500},
    {"Tanh", {0, 2, 0, 20}, 1500},
    {"GeluTanh", {0, 1, 0, 20}, 1500},
});
// clang-format on

}  // namespace

std::span<const Rate> OneDnnRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
