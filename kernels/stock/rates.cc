// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/stock/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"direct convolution", {105, 6, 40, 40}, 300},
    {"Winograd convolution", {105, 0.2, 25, 40}, 300},
    {"depthwise convolution", {60, 10, 0, 40}, 300},
    {"convolution in narrow groups", {70, 10, 0, 40}, 300},
    {"depthwise block by lines", {105, 25, 200, 40}, 300},
    {"transposed convolution", {100, 6, 40, 0}, 300},
    {"packed matmul", {105, 6, 40, 40}, 100},
    {"attention by blocks", {100, 2, 0, 30}, 300},
    {"pool by channels", {0, 12, 0, 40}, 100},
    {"softmax by rows", {0, 2, 0, 40}, 50},
    {"normalisation by rows", {0, 4, 0, 40}, 50},
    {"8-bit convolution", {380, 8, 40, 40}, 300},
    {"8-bit matmul", {380, 8, 40, 40}, 300},
    {"8-bit depthwise convolution", {60, 8, 0, 0}, 300},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"direct convolution", {105, 6, 40, 40}, 300},
    {"Winograd convolution", {105, 0.2, 25, 40}, 300},
    {"depthwise convolution", {60, 10, 0, 40}, 300},
    {"convolution in narrow groups", {70, 10, 0, 40}, 300},
    {"depthwise block by lines", {105, 25, 200, 40}, 300},
    {"transposed convolution", {100, 6, 40, 0}, 300},
    {"packed matmul", {105, 6, 40, 40}, 100},
    {"attention by blocks", {100, 2, 0, 30}, 300},
    {"pool by channels", {0, 12, 0, 40}, 100},
    {"softmax by rows", {0, 2, 0, 40}, 50},
    {"normalisation by rows", {0, 4, 0, 40}, 50},
    {"8-bit convolution", {380, 8, 40, 40}, 300},
    {"8-bit matmul", {380, 8, 40, 40}, 300},
    {"8-bit depthwise convolution", {60, 8, 0, 0}, 300},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"direct convolution", {105, 6, 40, 40}, 300},
    {"bfloat16 convolution", {200, 6, 40, 40}, 300},
    {"Winograd convolution", {105, 0.2, 25, 40}, 300},
    {"depthwise convolution", {60, 10, 0, 40}, 300},
    {"convolution in narrow groups", {70, 10, 0, 40}, 300},
    {"depthwise block by lines", {105, 25, 200, 40}, 300},
    {"bfloat16 depthwise block", {200, 22, 200, 40}, 300},
    {"transposed convolution", {100, 6, 40, 0}, 300},
    {"packed matmul", {105, 6, 40, 40}, 100},
    {"bfloat16 matmul", {200, 6, 40, 40}, 100},
    {"attention by blocks", {100, 2, 0, 30}, 300},
    {"pool by channels", {0, 12, 0, 40}, 100},
    {"softmax by rows", {0, 2, 0, 40}, 50},
    {"normalisation by rows", {0, 4, 0, 40}, 50},
    {"8-bit convolution", {380, 8, 40, 40}, 300},
    {"8-bit matmul", {380, 8, 40, 40}, 300},
    {"8-bit depthwise convolution", {60, 8, 0, 0}, 300},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"direct convolution", {105, 6, 40, 40}, 300},
    {"bfloat16 convolution", {200, 6, 40, 40}, 300},
    {"Winograd convolution", {105, 0.2, 25, 40}, 300},
    {"depthwise convolution", {60, 10, 0, 40}, 300},
    {"convolution in narrow groups", {70, 10, 0, 40}, 300},
    {"depthwise block by lines", {105, 25, 200, 40}, 300},
    {"bfloat16 depthwise block", {200, 22, 200, 40}, 300},
    {"transposed convolution", {100, 6, 40, 0}, 300},
    {"packed matmul", {105, 6, 40, 40}, 100},
    {"bfloat16 matmul", {200, 6, 40, 40}, 100},
    {"attention by blocks", {100, 2, 0, 30}, 300},
    {"pool by channels", {0, 12, 0, 40}, 100},
    {"softmax by rows", {0, 2, 0, 40}, 50},
    {"normalisation by rows", {0, 4, 0, 40}, 50},
    {"8-bit convolution", {380, 8, 40, 40}, 300},
    {"8-bit matmul", {380, 8, 40, 40}, 300},
    {"8-bit depthwise convolution", {60, 8, 0, 0}, 300},
});
// clang-format on

}  // namespace

std::span<const Rate> StockRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
