// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/stock/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"direct convolution", {116, 3.05, 19.4, 16.5}, 0},
    {"Winograd convolution", {120, 6.81, 32.1, 8.95}, 0},
    {"depthwise convolution", {110, 4.35, 0, 47.5}, 0},
    {"convolution in narrow groups", {50.3, 10, 0, 10.7}, 0},
    {"depthwise block by lines", {93.6, 33.8, 867, 38.5}, 0},
    {"transposed convolution", {139, 1.25, 37.6, 0}, 0},
    {"packed matmul", {117, 3.21, 32.1, 49.4}, 0},
    {"attention by blocks", {97.8, 3.26, 0, 3.08}, 0},
    {"recurrent layer", {110, 1.5, 35, 120}, 0},
    {"pool by channels", {0, 15.3, 0, 36.3}, 0},
    {"softmax by rows", {0, 1.6, 0, 263}, 0},
    {"normalisation by rows", {0, 2.45, 0, 12.4}, 0},
    {"8-bit convolution", {614, 3.84, 43.6, 17.5}, 0},
    {"8-bit matmul", {561, 7.94, 46.2, 32.6}, 0},
    {"8-bit depthwise convolution", {47.1, 6.14, 0, 0}, 0},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"direct convolution", {125, 3.73, 24.6, 38.7}, 0},
    {"Winograd convolution", {121, 5.75, 41.1, 17.1}, 0},
    {"depthwise convolution", {129, 6.72, 0, 90.4}, 0},
    {"convolution in narrow groups", {74.2, 24.3, 0, 36}, 0},
    {"depthwise block by lines", {111, 38.3, 935, 40.2}, 0},
    {"transposed convolution", {146, 1.28, 40, 0}, 0},
    {"packed matmul", {129, 3.7, 39, 83.3}, 0},
    {"attention by blocks", {106, 4.58, 0, 4}, 0},
    {"recurrent layer", {110, 1.5, 35, 120}, 0},
    {"pool by channels", {0, 17.8, 0, 96.1}, 0},
    {"softmax by rows", {0, 1.88, 0, 349}, 0},
    {"normalisation by rows", {0, 2.58, 0, 22}, 0},
    {"8-bit convolution", {464, 3.82, 74.4, 21.3}, 0},
    {"8-bit matmul", {529, 3.25, 32.6, 46.1}, 0},
    {"8-bit depthwise convolution", {60.7, 6.65, 0, 0}, 0},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"direct convolution", {110, 3.04, 20.9, 28.6}, 0},
    {"bfloat16 convolution", {226, 3.92, 16.9, 16.1}, 0},
    {"Winograd convolution", {113, 4.27, 57.2, 27.8}, 0},
    {"depthwise convolution", {112, 6.29, 0, 55}, 0},
    {"convolution in narrow groups", {90.9, 17.1, 0, 10.4}, 0},
    {"depthwise block by lines", {94.8, 40.4, 904, 31.6}, 0},
    {"bfloat16 depthwise block", {150, 39.4, 788, 16.7}, 0},
    {"transposed convolution", {128, 1.56, 38.2, 0}, 0},
    {"packed matmul", {107, 4.8, 37.5, 145}, 0},
    {"bfloat16 matmul", {231, 2.42, 36.2, 33.6}, 0},
    {"attention by blocks", {101, 3.19, 0, 4.26}, 0},
    {"recurrent layer", {110, 1.5, 35, 120}, 0},
    {"pool by channels", {0, 21.4, 0, 31.3}, 0},
    {"softmax by rows", {0, 1.91, 0, 270}, 0},
    {"normalisation by rows", {0, 2.92, 0, 15.9}, 0},
    {"8-bit convolution", {407, 3.84, 83.1, 29.3}, 0},
    {"8-bit matmul", {455, 5.83, 22.3, 41.7}, 0},
    {"8-bit depthwise convolution", {62.8, 6.79, 0, 0}, 0},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"direct convolution", {110, 3.04, 12, 14.3}, 0},
    {"Winograd convolution", {113, 4.27, 12, 13.9}, 0},
    {"depthwise convolution", {112, 6.29, 0, 27.5}, 0},
    {"convolution in narrow groups", {90.9, 17.1, 0, 5.2}, 0},
    {"depthwise block by lines", {94.8, 40.4, 904, 10.5}, 0},
    {"transposed convolution", {128, 1.56, 12, 0}, 0},
    {"packed matmul", {107, 4.8, 12, 72.5}, 0},
    {"attention by blocks", {101, 3.19, 0, 4.26}, 0},
    {"recurrent layer", {110, 1.5, 35, 120}, 0},
    {"pool by channels", {0, 21.4, 0, 15.7}, 0},
    {"softmax by rows", {0, 1.91, 0, 135}, 0},
    {"normalisation by rows", {0, 2.92, 0, 7.95}, 0},
    {"8-bit convolution", {407, 3.84, 12, 14.7}, 0},
    {"8-bit matmul", {455, 5.83, 12, 20.9}, 0},
    {"8-bit depthwise convolution", {62.8, 6.79, 0, 0}, 0},
});
// clang-format on

}  // namespace

std::span<const Rate> StockRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
