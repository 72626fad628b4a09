// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/stock/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"direct convolution", {109, 3.39, 20.9, 32.7}, 0},
    {"Winograd convolution", {115, 11.6, 30.4, 7.13}, 0},
    {"depthwise convolution", {146, 4.23, 0, 66.7}, 0},
    {"convolution in narrow groups", {47.9, 14.4, 0, 20.9}, 0},
    {"depthwise block by lines", {90, 52.8, 662, 35.8}, 0},
    {"transposed convolution", {137, 1.43, 38.1, 0}, 0},
    {"packed matmul", {115, 2.26, 27.6, 64.1}, 0},
    {"attention by blocks", {109, 3.15, 0, 3.32}, 0},
    {"pool by channels", {0, 18.5, 0, 33.1}, 0},
    {"softmax by rows", {0, 1.78, 0, 202}, 0},
    {"normalisation by rows", {0, 2.64, 0, 15.4}, 0},
    {"8-bit convolution", {551, 4.04, 51.6, 17.5}, 0},
    {"8-bit matmul", {613, 7.93, 24.3, 33.2}, 0},
    {"8-bit depthwise convolution", {49.3, 6.16, 0, 0}, 0},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"direct convolution", {107, 3.36, 17.1, 20.8}, 0},
    {"Winograd convolution", {113, 16, 25.9, 5.38}, 0},
    {"depthwise convolution", {111, 5.09, 0, 42.6}, 0},
    {"convolution in narrow groups", {49.6, 19.8, 0, 30.8}, 0},
    {"depthwise block by lines", {85.5, 44.2, 779, 35.3}, 0},
    {"transposed convolution", {132, 1.29, 37.2, 0}, 0},
    {"packed matmul", {114, 2.15, 27.6, 113}, 0},
    {"attention by blocks", {101, 3.1, 0, 3.38}, 0},
    {"pool by channels", {0, 20.3, 0, 32.2}, 0},
    {"softmax by rows", {0, 1.97, 0, 277}, 0},
    {"normalisation by rows", {0, 2.42, 0, 29.4}, 0},
    {"8-bit convolution", {409, 2.74, 70.4, 18.8}, 0},
    {"8-bit matmul", {428, 4.15, 21.2, 43.5}, 0},
    {"8-bit depthwise convolution", {49.6, 6.16, 0, 0}, 0},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"direct convolution", {128, 2.85, 20.2, 32.3}, 0},
    {"bfloat16 convolution", {256, 3.46, 14.8, 20.3}, 0},
    {"Winograd convolution", {141, 3.95, 41.6, 26.6}, 0},
    {"depthwise convolution", {132, 4.02, 0, 50.6}, 0},
    {"convolution in narrow groups", {65.8, 11.1, 0, 12.5}, 0},
    {"depthwise block by lines", {97.6, 54.8, 901, 35.4}, 0},
    {"bfloat16 depthwise block", {177, 34, 763, 20.6}, 0},
    {"transposed convolution", {142, 1.6, 34.3, 0}, 0},
    {"packed matmul", {127, 2.36, 33.4, 150}, 0},
    {"bfloat16 matmul", {266, 2.83, 32.7, 34.1}, 0},
    {"attention by blocks", {113, 3.02, 0, 4.03}, 0},
    {"pool by channels", {0, 22.2, 0, 49.8}, 0},
    {"softmax by rows", {0, 2.15, 0, 283}, 0},
    {"normalisation by rows", {0, 2.72, 0, 23.9}, 0},
    {"8-bit convolution", {459, 4.2, 77.3, 19.6}, 0},
    {"8-bit matmul", {533, 4.91, 26.5, 41.6}, 0},
    {"8-bit depthwise convolution", {70.1, 7.34, 0, 0}, 0},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"direct convolution", {128, 2.85, 6.73, 16.1}, 0},
    {"Winograd convolution", {141, 3.95, 13.9, 13.3}, 0},
    {"depthwise convolution", {132, 4.02, 0, 25.3}, 0},
    {"convolution in narrow groups", {65.8, 11.1, 0, 6.25}, 0},
    {"depthwise block by lines", {97.6, 54.8, 901, 17.7}, 0},
    {"transposed convolution", {142, 1.6, 11.4, 0}, 0},
    {"packed matmul", {127, 2.36, 11.1, 75}, 0},
    {"attention by blocks", {113, 3.02, 0, 2.02}, 0},
    {"pool by channels", {0, 22.2, 0, 24.9}, 0},
    {"softmax by rows", {0, 2.15, 0, 142}, 0},
    {"normalisation by rows", {0, 2.72, 0, 11.9}, 0},
    {"8-bit convolution", {459, 4.2, 25.8, 9.8}, 0},
    {"8-bit matmul", {533, 4.91, 8.83, 20.8}, 0},
    {"8-bit depthwise convolution", {70.1, 7.34, 0, 0}, 0},
});
// clang-format on

}  // namespace

std::span<const Rate> StockRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
