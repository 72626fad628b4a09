#include "core/reduction/fold.h"

#include <limits>

#include "core/simd/isa.h"
#include "core/tensor/dtype_set.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/reduction/fold.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

template <Reducer kReducer, class T>
struct Fold {
  using Tag = StreamingTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());
  static constexpr int64_t kChains = 4;  // Independent, to hide the latency of each step.
  static constexpr int64_t kLineChains = 8;
  static constexpr int64_t kLongestChain = 16;  // Beyond this, halve: the error grows with it.
  static constexpr int64_t kShort = kLongestChain * kLineChains * kLanes;
  static constexpr int64_t kCacheLine = 64 / sizeof(T);

  static HWY_INLINE Vector Identity() {
    using Limits = std::numeric_limits<T>;
    constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();
    return hn::Set(Tag(), kReducer == Reducer::kMin   ? kHighest
                          : kReducer == Reducer::kMax ? kLowest
                                                      : T{kReducer == Reducer::kProduct});
  }

  template <class V>
  static HWY_INLINE V Combine(V a, V b) {
    if constexpr (kReducer == Reducer::kSum) return hn::Add(a, b);
    if constexpr (kReducer == Reducer::kProduct) return hn::Mul(a, b);
    if constexpr (kReducer == Reducer::kMin) return MinOrNan(a, b);
    if constexpr (kReducer == Reducer::kMax) return MaxOrNan(a, b);
  }

  template <class D>
  static HWY_INLINE T CombineLanes(D d, hn::Vec<D> v) {
    if constexpr (hn::MaxLanes(d) == 1) {
      return hn::GetLane(v);
    } else {
      const hn::Half<D> half;
      return CombineLanes(half, Combine(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
    }
  }

  // Fetching past the line's end is harmless, and often reaches where the next leaf begins.
  template <bool kFetchesNext>
  static HWY_INLINE Vector ShortLine(const T* line, int64_t length) {
    std::array<Vector, kLineChains> chains;
    HWY_UNROLL(8)
    for (int64_t c = 0; c < kLineChains; ++c) chains[c] = Identity();
    int64_t i = 0;
    for (; i + kLineChains * kLanes <= length; i += kLineChains * kLanes) {
      HWY_UNROLL(8)
      for (int64_t c = 0; c < kLineChains; ++c) {
        const T* from = line + i + c * kLanes;
        if (kFetchesNext && c * kLanes % kCacheLine == 0) __builtin_prefetch(from + kShort);
        chains[c] = Combine(chains[c], hn::LoadU(Tag(), from));
      }
    }
    for (; i < length; i += kLanes) {
      chains[0] = Combine(chains[0], hn::LoadNOr(Identity(), Tag(), line + i, length - i));
    }
    return Combine(Combine(Combine(chains[0], chains[1]), Combine(chains[2], chains[3])),
                   Combine(Combine(chains[4], chains[5]), Combine(chains[6], chains[7])));
  }

  template <bool kFetchesNext>
  static Vector LongLine(const T* line, int64_t length) {
    if (length <= kShort) return ShortLine<kFetchesNext>(line, length);
    const int64_t half = (length / 2 + kShort - 1) / kShort * kShort;
    const Vector first = LongLine<kFetchesNext>(line, half);
    return Combine(first, LongLine<kFetchesNext>(line + half, length - half));
  }

  static const T* LineAt(const Lines& lines, int64_t index) {
    return reinterpret_cast<const T*>(lines.data + index * lines.step);
  }

  static void Along(const Lines& lines, std::byte* results) {
    // Intel's prefetcher stops at each page and needs help. AMD's is slowed by that help.
    static const auto long_line = IsAmd() ? &LongLine<false> : &LongLine<true>;
    for (int64_t i = 0; i < lines.count; ++i) {
      const T* line = LineAt(lines, i);
      const Vector total = lines.length <= kShort ? ShortLine<false>(line, lines.length)
                                                  : long_line(line, lines.length);
      reinterpret_cast<T*>(results)[i] = CombineLanes(Tag(), total);
    }
  }

  static void Across(const Lines& given, std::byte* results) {
    const Lines lines = given;  // A copy, which the stores cannot change.
    auto* to = reinterpret_cast<T*>(results);
    int64_t at = 0;
    for (; at + kChains * kLanes <= lines.length; at += kChains * kLanes) {
      std::array<Vector, kChains> chains = {Identity(), Identity(), Identity(), Identity()};
      for (int64_t i = 0; i < lines.count; ++i) {
        HWY_UNROLL(4)
        for (int64_t c = 0; c < kChains; ++c) {
          chains[c] = Combine(chains[c], hn::LoadU(Tag(), LineAt(lines, i) + at + c * kLanes));
        }
      }
      HWY_UNROLL(4)
      for (int64_t c = 0; c < kChains; ++c) hn::StoreU(chains[c], Tag(), to + at + c * kLanes);
    }
    for (; at < lines.length; at += kLanes) {
      Vector total = Identity();
      for (int64_t i = 0; i < lines.count; ++i) {
        total = Combine(total, hn::LoadN(Tag(), LineAt(lines, i) + at, lines.length - at));
      }
      hn::StoreN(total, Tag(), to + at, lines.length - at);
    }
  }
};

template <Reducer kReducer, class Types>
Folds FoldsOf(Types types, DType accumulator) {
  return Visit(types, accumulator, []<class T>(T) {
    return Folds{&Fold<kReducer, T>::Along, &Fold<kReducer, T>::Across};
  });
}

Folds FoldsForTarget(Reducer reducer, DType accumulator) {
  constexpr auto kArithmetic = kFloatTypes + TypeList<int64_t>();
  constexpr auto kOrdered = kFloatTypes + TypeList<uint8_t, int32_t, int64_t, uint64_t>();
  switch (reducer) {
    case Reducer::kProduct:
      return FoldsOf<Reducer::kProduct>(kArithmetic, accumulator);
    case Reducer::kMin:
      return FoldsOf<Reducer::kMin>(kOrdered, accumulator);
    case Reducer::kMax:
      return FoldsOf<Reducer::kMax>(kOrdered, accumulator);
    default:
      return FoldsOf<Reducer::kSum>(kArithmetic, accumulator);
  }
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(FoldsForTarget);

DType AccumulatorType(Reducer reducer, DType dtype) {
  if (kFloats.contains(dtype)) return Widened(dtype);
  if (reducer == Reducer::kMean) return DType::kFloat64;
  if (reducer == Reducer::kSum || reducer == Reducer::kProduct) return DType::kInt64;
  if (dtype == DType::kBool || dtype == DType::kUint8) return DType::kUint8;
  if (dtype == DType::kUint32) return DType::kInt64;
  return SizeOf(dtype) == 8 ? dtype : DType::kInt32;
}

Folds FindFolds(Reducer reducer, DType accumulator) {
  return HWY_DYNAMIC_DISPATCH(FoldsForTarget)(reducer, accumulator);
}

}  // namespace sluice
#endif
