#include "kernels/stock/quantized/rounding_loops.h"

#include <algorithm>
#include <cmath>

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/quantized/rounding_loops.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
constexpr int64_t kLanes = hn::MaxLanes(Floats());

// Two vectors, which narrow in fewer instructions together than apart.
constexpr int64_t kPair = 2 * kLanes;
static_assert(kPair <= Rescaling::kSlack);

// `kWhole` spares the loops their test of `count`, which may be 0 or less for a second vector.
template <bool kWhole, class Tag>
HWY_INLINE hn::Vec<Tag> LoadSome(Tag tag, const hn::TFromD<Tag>* from, int64_t count) {
  if constexpr (kWhole) return hn::LoadU(tag, from);
  return hn::LoadN(tag, from, std::max<int64_t>(count, 0));
}

template <bool kWhole, class Tag>
HWY_INLINE void StoreSome(hn::Vec<Tag> x, Tag tag, hn::TFromD<Tag>* to, int64_t count) {
  if constexpr (kWhole) return hn::StoreU(x, tag, to);
  hn::StoreN(x, tag, to, std::max<int64_t>(count, 0));
}

// Calls body(is_whole, first, count left) on each pair of vectors.
template <class Body>
HWY_INLINE void ForEachPair(int64_t count, const Body& body) {
  int64_t first = 0;
  for (; first + kPair <= count; first += kPair) body(std::true_type(), first, kPair);
  if (first < count) body(std::false_type(), first, count - first);
}

class Rounder {
 public:
  // The numbers that it is given are offset by `origin`, which is 0 or kWholeOrigin.
  HWY_INLINE Rounder(const Steps& steps, const Clamp& clamp, float origin = 0) {
    const auto least = static_cast<float>((steps.dtype == DType::kInt8 ? -128 : 0) - steps.zero);
    low_ = hn::Set(Floats(), origin + std::clamp(clamp.low, least, least + 255));
    high_ = hn::Set(Floats(), origin + std::clamp(clamp.high, least, least + 255));
    to_whole_ = hn::Set(Floats(), kWholeOrigin - origin);
    zero_ = hn::Set(Shorts(), static_cast<uint16_t>(steps.zero));
    stored_zero_ = hn::Set(Floats(), origin - static_cast<float>(steps.zero));
  }

  // `x` counts in steps.
  HWY_INLINE Vector Clamped(Vector x) const { return hn::Min(hn::Max(x, low_), high_); }
  HWY_INLINE Vector ClampedOrZero(Vector x) const {
    return hn::IfThenElse(hn::IsNaN(x), stored_zero_, Clamped(x));
  }

  template <bool kWhole>
  HWY_INLINE void Store(Vector first, Vector second, std::byte* output, int64_t count) const {
    const hn::RebindToUnsigned<Floats> bits;
    const auto whole =
        hn::OrderedTruncate2To(Shorts(), hn::BitCast(bits, hn::Add(first, to_whole_)),
                               hn::BitCast(bits, hn::Add(second, to_whole_)));
    const hn::Rebind<uint8_t, Shorts> bytes;
    StoreSome<kWhole>(hn::TruncateTo(bytes, hn::Add(whole, zero_)), bytes,
                      reinterpret_cast<uint8_t*>(output), count);
  }

 private:
  using Shorts = hn::Repartition<uint16_t, Floats>;

  Vector low_;
  Vector high_;
  Vector to_whole_;
  Vector stored_zero_;
  hn::Vec<Shorts> zero_;
};

// Calls store(is_whole, first, second, place, count) on each pair of real numbers.
template <bool kHasResidual, class Store>
HWY_INLINE void ForEachScaled(const Rescaling how, const SumsTile tile, const Store& store) {
  const Vector residual_factor = hn::Set(Floats(), 1 / how.result.scale);
  ForEachPair(tile.columns, [&](auto whole, int64_t column, int64_t count) HWY_ATTR {
    const auto of_columns = [&](const float* all) HWY_ATTR {
      return std::array{hn::LoadU(Floats(), all + tile.column + column),
                        hn::LoadU(Floats(), all + tile.column + column + kLanes)};
    };
    const std::array factors = of_columns(how.factors);
    const std::array addends = of_columns(how.addends);
    const int32_t* sums = tile.sums + column;
    int64_t place = tile.place + column;
    for (int64_t row = 0; row < tile.rows; ++row, sums += tile.row_step, place += how.row_step) {
      const auto scaled = [&](int half) HWY_ATTR {
        const Vector sum = hn::ConvertTo(Floats(), hn::LoadU(Ints(), sums + half * kLanes));
        const Vector x = hn::MulAdd(sum, factors[half], addends[half]);
        if constexpr (!kHasResidual) return x;
        return hn::MulAdd(
            LoadSome<whole>(Floats(), how.residual + place + half * kLanes, count - half * kLanes),
            residual_factor, x);
      };
      store(whole, scaled(0), scaled(1), place, count);
    }
  });
}

template <bool kHasResidual>
void RescaleToBytes(const Rescaling& how, const SumsTile& tile) {
  const Rounder rounder(how.result, how.clamp, how.origin);
  const auto clamped = [&](Vector x) HWY_ATTR {
    return kHasResidual ? rounder.ClampedOrZero(x) : rounder.Clamped(x);
  };
  std::byte* const output = how.output;
  ForEachScaled<kHasResidual>(
      how, tile,
      [&](auto whole, Vector first, Vector second, int64_t place, int64_t count) HWY_ATTR {
        rounder.Store<whole>(clamped(first), clamped(second), output + place, count);
      });
}

template <bool kHasResidual>
void RescaleToFloats(const Rescaling& how, const SumsTile& tile) {
  const Vector low = hn::Set(Floats(), how.clamp.low);
  const Vector high = hn::Set(Floats(), how.clamp.high);
  auto* const output = reinterpret_cast<float*>(how.output);
  ForEachScaled<kHasResidual>(
      how, tile,
      [&](auto whole, Vector first, Vector second, int64_t place, int64_t count) HWY_ATTR {
        StoreSome<whole>(ClampKeepingNan(first, low, high), Floats(), output + place, count);
        StoreSome<whole>(ClampKeepingNan(second, low, high), Floats(), output + place + kLanes,
                         count - kLanes);
      });
}

void Rescale(const Rescaling& how, const SumsTile& tile) {
  const bool adds = how.residual != nullptr;
  if (how.result.dtype == DType::kFloat32)
    return adds ? RescaleToFloats<true>(how, tile) : RescaleToFloats<false>(how, tile);
  if (how.result.dtype != DType::kInt32)
    return adds ? RescaleToBytes<true>(how, tile) : RescaleToBytes<false>(how, tile);
  for (int64_t row = 0; row < tile.rows; ++row) {
    std::copy_n(tile.sums + row * tile.row_step, tile.columns,
                reinterpret_cast<int32_t*>(how.output) + tile.place + row * how.row_step);
  }
}

void Quantize(const float* x, int64_t count, Steps steps, std::byte* output) {
  const Rounder rounder(steps, {});
  const Vector scale = hn::Set(Floats(), steps.scale);
  ForEachPair(count, [&](auto whole, int64_t first, int64_t left) HWY_ATTR {
    const auto load = [&](int64_t lane) HWY_ATTR {
      return rounder.ClampedOrZero(
          hn::Div(LoadSome<whole>(Floats(), x + first + lane, left - lane), scale));
    };
    rounder.Store<whole>(load(0), load(kLanes), output + first, left);
  });
}

Clamp FindRange(const float* x, int64_t count) {
  Vector low = hn::Zero(Floats());
  Vector high = low;
  auto nans = hn::MaskFalse(Floats());
  ForEachPair(count, [&](auto whole, int64_t first, int64_t left) HWY_ATTR {
    const Vector a = LoadSome<whole>(Floats(), x + first, left);
    const Vector b = LoadSome<whole>(Floats(), x + first + kLanes, left - kLanes);
    low = hn::Min(low, hn::Min(a, b));
    high = hn::Max(high, hn::Max(a, b));
    nans = hn::Or(nans, hn::IsEitherNaN(a, b));
  });
  if (!hn::AllFalse(Floats(), nans)) return {NAN, NAN};
  return {hn::ReduceMin(Floats(), low), hn::ReduceMax(Floats(), high)};
}

template <class T>
void AddAs(Addend a, Addend b, int64_t count, Clamp clamp, Steps result, std::byte* output) {
  const Rounder rounder(result, clamp);
  const Vector a_factor = hn::Set(Floats(), a.steps.scale / result.scale);
  const Vector b_factor = hn::Set(Floats(), b.steps.scale / result.scale);
  ForEachPair(count, [&](auto whole, int64_t first, int64_t left) HWY_ATTR {
    const auto centred = [&](const Addend& x, int64_t lane) HWY_ATTR {
      const auto stored =
          LoadSome<whole>(hn::Rebind<T, Floats>(),
                          reinterpret_cast<const T*>(x.values) + first + lane, left - lane);
      return hn::ConvertTo(Floats(),
                           hn::Sub(hn::PromoteTo(Ints(), stored), hn::Set(Ints(), x.steps.zero)));
    };
    const auto sum = [&](int64_t lane) HWY_ATTR {
      return rounder.Clamped(
          hn::MulAdd(centred(a, lane), a_factor, hn::Mul(centred(b, lane), b_factor)));
    };
    rounder.Store<whole>(sum(0), sum(kLanes), output + first, left);
  });
}

void Add(Addend a, Addend b, int64_t count, Clamp clamp, Steps result, std::byte* output) {
  (result.dtype == DType::kInt8 ? AddAs<int8_t> : AddAs<uint8_t>)(a, b, count, clamp, result,
                                                                  output);
}

RoundingLoops LoopsForTarget() { return {Rescale, Quantize, FindRange, Add}; }

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(LoopsForTarget);

RoundingLoops FindRoundingLoops() { return HWY_DYNAMIC_DISPATCH(LoopsForTarget)(); }

}  // namespace sluice
#endif
