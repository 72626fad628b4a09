// bench/fit_rates.py rewrites the numbers; docs/placement.md says where each class was measured.
// A row has flops, elements, bytes of weights and bytes of data in a nanosecond, and then the
// nanoseconds of a call.

#include "kernels/stock/rates.h"

#include <array>

namespace sluice {
namespace {

// clang-format off
constexpr auto kAvx2 = std::to_array<Rate>({
    {"direct convolution", {120, 6.08, 53, 26.3}, 1300},
    {"Winograd convolution", {144, 20.2, 28.6, 6.35}, 1800},
    {"depthwise convolution", {156, 11.4, 0, 54.2}, 3400},
    {"convolution in narrow groups", {68.1, 12.2, 0, 19.6}, 2000},
    {"depthwise block by lines", {105, 129, 553, 22.8}, 8700},
    {"transposed convolution", {152, 1.52, 49.7, 0}, 12000},
    {"packed matmul", {130, 2.22, 42.3, 71}, 510},
    {"attention by blocks", {82.4, 7.81, 0, 29.1}, 7200},
    {"pool by channels", {0, 23.1, 0, 54.7}, 1300},
    {"softmax by rows", {0, 2.11, 0, 66.9}, 1800},
    {"normalisation by rows", {0, 4, 0, 10.3}, 1200},
    {"8-bit convolution", {634, 4.01, 43.6, 16.3}, 2100},
    {"8-bit matmul", {693, 10.4, 37.9, 32.5}, 1500},
    {"8-bit depthwise convolution", {59.7, 6.59, 0, 0}, 3200},
});

constexpr auto kAvx512 = std::to_array<Rate>({
    {"direct convolution", {115, 4.5, 41.6, 22.9}, 1400},
    {"Winograd convolution", {138, 3.3, 28.9, 22.4}, 2100},
    {"depthwise convolution", {144, 15.8, 0, 40.7}, 5300},
    {"convolution in narrow groups", {76.5, 17.3, 0, 19.9}, 2000},
    {"depthwise block by lines", {97.1, 81.9, 495, 31}, 13000},
    {"transposed convolution", {129, 1.7, 41.9, 0}, 14000},
    {"packed matmul", {122, 2.55, 39.2, 62.1}, 670},
    {"attention by blocks", {88.8, 4.64, 0, 29.3}, 7900},
    {"pool by channels", {0, 25.4, 0, 34.6}, 1100},
    {"softmax by rows", {0, 2.57, 0, 81.2}, 1700},
    {"normalisation by rows", {0, 3.83, 0, 15.9}, 1000},
    {"8-bit convolution", {451, 4.87, 70.5, 13.1}, 3900},
    {"8-bit matmul", {543, 6.74, 25.3, 40.4}, 3500},
    {"8-bit depthwise convolution", {64, 6.87, 0, 0}, 4000},
});

constexpr auto kAvx512Bf16 = std::to_array<Rate>({
    {"direct convolution", {110, 4.79, 42.8, 30.5}, 1700},
    {"bfloat16 convolution", {227, 4.65, 42.6, 15.5}, 2400},
    {"Winograd convolution", {133, 3.21, 33.9, 27}, 2400},
    {"depthwise convolution", {164, 6.28, 0, 32.9}, 4600},
    {"convolution in narrow groups", {85, 15.9, 0, 14.5}, 2000},
    {"depthwise block by lines", {93.5, 59.1, 567, 22}, 7900},
    {"bfloat16 depthwise block", {165, 35.1, 756, 18.6}, 5300},
    {"transposed convolution", {118, 1.61, 41.2, 0}, 12000},
    {"packed matmul", {123, 2.33, 30.9, 57}, 640},
    {"bfloat16 matmul", {238, 3.29, 29.7, 34.5}, 300},
    {"attention by blocks", {84.9, 4.17, 0, 29.7}, 9000},
    {"pool by channels", {0, 28.6, 0, 33.6}, 1400},
    {"softmax by rows", {0, 2.52, 0, 73.3}, 2200},
    {"normalisation by rows", {0, 3.36, 0, 17}, 1200},
    {"8-bit convolution", {509, 4.87, 145, 24.1}, 8500},
    {"8-bit matmul", {435, 6.47, 31.8, 43.4}, 4500},
    {"8-bit depthwise convolution", {60.4, 6.63, 0, 0}, 3300},
});

constexpr auto kAmx = std::to_array<Rate>({
    {"direct convolution", {110, 4.79, 14.3, 15.2}, 1700},
    {"Winograd convolution", {133, 3.21, 11.3, 13.5}, 2400},
    {"depthwise convolution", {164, 6.28, 0, 16.4}, 4600},
    {"convolution in narrow groups", {85, 15.9, 0, 7.25}, 2000},
    {"depthwise block by lines", {93.5, 59.1, 567, 11}, 7900},
    {"transposed convolution", {118, 1.61, 13.7, 0}, 12000},
    {"packed matmul", {123, 2.33, 10.3, 28.5}, 640},
    {"attention by blocks", {84.9, 4.17, 0, 14.8}, 9000},
    {"pool by channels", {0, 28.6, 0, 16.8}, 1400},
    {"softmax by rows", {0, 2.52, 0, 36.6}, 2200},
    {"normalisation by rows", {0, 3.36, 0, 8.5}, 1200},
    {"8-bit convolution", {509, 4.87, 48.3, 12.1}, 8500},
    {"8-bit matmul", {435, 6.47, 10.6, 21.7}, 4500},
    {"8-bit depthwise convolution", {60.4, 6.63, 0, 0}, 3300},
});
// clang-format on

}  // namespace

std::span<const Rate> StockRates(CpuClass cpu) {
  return std::array<std::span<const Rate>, kCpuClasses.size()>{kAvx2, kAvx512, kAvx512Bf16,
                                                               kAmx}[static_cast<int>(cpu)];
}

}  // namespace sluice
