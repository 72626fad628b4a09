#include "kernels/stock/quantized/tap_loops.h"

#include "core/simd/isa.h"
#include "core/tensor/layout.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/quantized/tap_loops.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Ints = hn::ScalableTag<int32_t>;
using Vector = hn::Vec<Ints>;
constexpr int64_t kLanes = hn::MaxLanes(Ints());
static_assert(TapLoops::kRowUnit % kLanes == 0);

enum class Weighing : uint8_t { kNone, kInShorts, kWithVnni };

template <Weighing kWeighing>
HWY_INLINE void AddTap(Vector x, [[maybe_unused]] Vector weight, Vector& sum) {
  if constexpr (kWeighing == Weighing::kNone) {
    sum = hn::Add(sum, x);
  } else if constexpr (kWeighing == Weighing::kInShorts) {
    const hn::Repartition<int16_t, Ints> shorts;
    sum = hn::Add(
        sum, hn::WidenMulPairwiseAdd(Ints(), hn::BitCast(shorts, x), hn::BitCast(shorts, weight)));
  } else {
#if HWY_TARGET == HWY_AVX3
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(weight.raw));
#endif
  }
}

template <class T, Weighing kWeighing>
struct Summer {
  TapRun run;
  const int32_t* starts;
  const int32_t* weights;
  int32_t* sums;
  int64_t row = RoundUp(run.channels, TapLoops::kRowUnit);

  // No vectors stand for the last, partial one.
  template <int kPixels, int kWhole>
  HWY_INLINE void Tile(int64_t pixel, int64_t channel) const {
    constexpr int kVectors = std::max(kWhole, 1);
    const hn::Rebind<T, Ints> bytes;
    std::array<Vector, size_t{kPixels} * kVectors> totals;
    HWY_UNROLL(8)
    for (int i = 0; i < kPixels * kVectors; ++i)
      totals[i] = hn::LoadU(Ints(), starts + channel + i % kVectors * kLanes);

    const int64_t offset = pixel * run.step + channel;
    int64_t at = channel;
    for (const std::byte* tap : run.taps) {
      HWY_UNROLL(2)
      for (int i = 0; i < kVectors; ++i) {
        const Vector weight = kWeighing == Weighing::kNone
                                  ? hn::Zero(Ints())
                                  : hn::LoadU(Ints(), weights + at + i * kLanes);
        HWY_UNROLL(4)
        for (int p = 0; p < kPixels; ++p) {
          const T* source = reinterpret_cast<const T*>(tap) + offset + p * run.step + i * kLanes;
          const auto x = kWhole > 0 ? hn::LoadU(bytes, source)
                                    : hn::LoadN(bytes, source, run.channels - channel);
          AddTap<kWeighing>(hn::PromoteTo(Ints(), x), weight, totals[p * kVectors + i]);
        }
      }
      at += row;
    }
    HWY_UNROLL(8)
    for (int i = 0; i < kPixels * kVectors; ++i) {
      hn::StoreU(totals[i], Ints(),
                 sums + (pixel + i / kVectors) * row + channel + i % kVectors * kLanes);
    }
  }

  template <int kPixels>
  HWY_INLINE void Pixels(int64_t pixel) const {
    int64_t channel = 0;
    for (; channel + 2 * kLanes <= run.channels; channel += 2 * kLanes)
      Tile<kPixels, 2>(pixel, channel);
    for (; channel + kLanes <= run.channels; channel += kLanes) Tile<kPixels, 1>(pixel, channel);
    if (channel < run.channels) Tile<kPixels, 0>(pixel, channel);
  }
};

template <class T, Weighing kWeighing>
void SumAs(const TapRun& run, const int32_t* starts, const int32_t* weights, int32_t* sums) {
  const Summer<T, kWeighing> summer = {run, starts, weights, sums};
  int64_t pixel = 0;
  for (; pixel + 4 <= summer.run.pixels; pixel += 4) summer.template Pixels<4>(pixel);
  for (; pixel < summer.run.pixels; ++pixel) summer.template Pixels<1>(pixel);
}

template <class T, Weighing kWeighing>
void Sum(const TapRun& run, const int32_t* starts, const int32_t* weights, int32_t* sums) {
  (weights == nullptr ? SumAs<T, Weighing::kNone> : SumAs<T, kWeighing>)(run, starts, weights,
                                                                         sums);
}

template <class T>
void Maximum(const TapRun& given, std::byte* output) {
  const TapRun run = given;
  const hn::ScalableTag<T> bytes;
  constexpr int64_t kWidth = hn::MaxLanes(bytes);
  for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    T* target = reinterpret_cast<T*>(output) + pixel * run.channels;
    const auto best = [&](int64_t channel, const auto& load) HWY_ATTR {
      auto most = hn::Set(bytes, std::numeric_limits<T>::min());
      for (const std::byte* tap : run.taps)
        most = hn::Max(most, load(reinterpret_cast<const T*>(tap) + pixel * run.step + channel));
      return most;
    };
    int64_t channel = 0;
    for (; channel + kWidth <= run.channels; channel += kWidth) {
      const auto load = [&](const T* source) HWY_ATTR { return hn::LoadU(bytes, source); };
      hn::StoreU(best(channel, load), bytes, target + channel);
    }
    if (const int64_t left = run.channels - channel; left > 0) {
      const auto load = [&](const T* source) HWY_ATTR { return hn::LoadN(bytes, source, left); };
      hn::StoreN(best(channel, load), bytes, target + channel, left);
    }
  }
}

template <class T>
TapLoops LoopsOf() {
  if constexpr (HWY_TARGET == HWY_AVX3) {
    if (HasVnni(sizeof(Vector))) return {Sum<T, Weighing::kWithVnni>, Maximum<T>};
  }
  return {Sum<T, Weighing::kInShorts>, Maximum<T>};
}

TapLoops LoopsForTarget(DType dtype) {
  return dtype == DType::kInt8 ? LoopsOf<int8_t>() : LoopsOf<uint8_t>();
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(LoopsForTarget);

TapLoops FindTapLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(LoopsForTarget)(dtype); }

}  // namespace sluice
#endif
