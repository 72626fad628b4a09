#include "kernels/stock/normalization/row_loops.h"

#include <cmath>
#include <limits>
#include <utility>

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/normalization/row_loops.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// A place in a row, with a whole vector there or only its first lanes.
template <bool kWhole>
struct Place {
  int64_t at;
  int64_t lanes = kLanes;

  HWY_INLINE Vector Load(const float* row) const {
    return kWhole ? hn::LoadU(Tag(), row + at) : hn::LoadN(Tag(), row + at, lanes);
  }
  HWY_INLINE void Store(Vector value, float* row) const {
    kWhole ? hn::StoreU(value, Tag(), row + at) : hn::StoreN(value, Tag(), row + at, lanes);
  }
  HWY_INLINE Vector Or(Vector value, Vector beyond) const {
    return kWhole ? value : hn::IfThenElse(hn::FirstN(Tag(), lanes), value, beyond);
  }
};

template <class Body>
HWY_INLINE void ForEachPlace(int64_t begin, int64_t end, const Body& body) {
  for (; begin + kLanes <= end; begin += kLanes) body(Place<true>{begin});
  if (begin < end) body(Place<false>{begin, end - begin});
}

// Stretches are summed in float32 and their totals in float64, so a long row loses no accuracy.
template <class Term>
HWY_INLINE float Sum(int64_t length, const Term& term) {
  constexpr int64_t kStretch = 64 * kLanes;
  double total = 0;
  for (int64_t begin = 0; begin < length; begin += kStretch) {
    Vector sum = hn::Zero(Tag());
    Vector other = sum;
    ForEachPlace(begin, std::min(length, begin + kStretch), [&](auto place) HWY_ATTR {
      sum = std::exchange(other, hn::Add(sum, place.Or(term(place), hn::Zero(Tag()))));
    });
    total += hn::ReduceSum(Tag(), hn::Add(sum, other));
  }
  return static_cast<float>(total);
}

// It may miss a NaN, which reaches every result through the sum anyway.
template <class Term>
HWY_INLINE Vector Largest(int64_t length, const Term& term) {
  Vector largest = hn::Set(Tag(), -std::numeric_limits<float>::infinity());
  ForEachPlace(0, length, [&](auto place) HWY_ATTR {
    largest = hn::Max(largest, place.Or(term(place), largest));
  });
  return hn::MaxOfLanes(Tag(), largest);
}

// Stores the row, and returns its largest.
HWY_INLINE Vector StoreLogits(const Logits logits, float* output, int64_t length) {
  const Vector scale = hn::Set(Tag(), logits.scale);
  return Largest(length, [&](auto place) HWY_ATTR {
    Vector logit = hn::Mul(place.Load(logits.values), scale);
    if (logits.mask != nullptr) logit = hn::Add(logit, place.Load(logits.mask));
    place.Store(logit, output);
    return logit;
  });
}

// Each pass waits on a reduction by the one before, so it goes over several rows, which overlap.
HWY_FLATTEN void SoftmaxForTarget(Logits logits, float* output, int64_t rows, int64_t length) {
  constexpr int64_t kGroup = 4;
  for (; rows > 0; rows -= kGroup) {
    const int64_t count = std::min(rows, kGroup);
    std::array<Vector, kGroup> largest;
    std::array<float, kGroup> inverses;
    for (int64_t row = 0; row < count;
         ++row, logits.values += length, logits.mask += logits.mask_step) {
      largest[row] = StoreLogits(logits, output + row * length, length);
    }
    for (int64_t row = 0; row < count; ++row) {
      inverses[row] = 1 / Sum(length, [shift = largest[row],
                                       values = output + row * length](auto place) HWY_ATTR {
                        const Vector power = ExpOfNonPositive(hn::Sub(place.Load(values), shift));
                        place.Store(power, values);
                        return power;
                      });
    }
    for (int64_t row = 0; row < count; ++row, output += length) {
      const Vector inverse = hn::Set(Tag(), inverses[row]);
      ForEachPlace(0, length, [&](auto place) HWY_ATTR {
        place.Store(hn::Mul(place.Load(output), inverse), output);
      });
    }
  }
}

HWY_FLATTEN void LogSoftmaxForTarget(const float* input, float* output, int64_t length) {
  const Vector largest = Largest(length, [&](auto place) HWY_ATTR { return place.Load(input); });
  const auto shifted = [&](auto place) HWY_ATTR { return hn::Sub(place.Load(input), largest); };
  // The largest give 1 each. They are summed apart, or they would absorb the smallest terms.
  const auto is_largest = [&](auto place)
                              HWY_ATTR { return hn::Eq(shifted(place), hn::Zero(Tag())); };
  const float ones = Sum(length, [&](auto place) HWY_ATTR {
    return hn::IfThenElseZero(is_largest(place), hn::Set(Tag(), 1));
  });
  const float rest = Sum(length, [&](auto place) HWY_ATTR {
    return hn::IfThenZeroElse(is_largest(place), ExpOf(shifted(place)));
  });
  const Vector log_sum = hn::Set(Tag(), std::log1p(ones - 1 + rest));
  ForEachPlace(0, length,
               [&](auto place) HWY_ATTR { place.Store(hn::Sub(shifted(place), log_sum), output); });
}

// Two passes: the mean of squares less the square of the mean would cancel.
HWY_FLATTEN void LayerNormForTarget(const LayerNormOperands& given, int64_t length, float epsilon) {
  const LayerNormOperands row = given;
  const auto count = static_cast<float>(length);
  const Vector mean = hn::Set(
      Tag(), Sum(length, [&](auto place) HWY_ATTR { return place.Load(row.input); }) / count);
  const auto centred = [&](auto place) HWY_ATTR { return hn::Sub(place.Load(row.input), mean); };
  const float squares =
      Sum(length, [&](auto place) HWY_ATTR { return hn::Mul(centred(place), centred(place)); });
  const Vector inverse = hn::Set(Tag(), 1 / std::sqrt(squares / count + epsilon));
  ForEachPlace(0, length, [&](auto place) HWY_ATTR {
    const Vector bias = row.bias != nullptr ? place.Load(row.bias) : hn::Zero(Tag());
    place.Store(hn::MulAdd(hn::Mul(centred(place), inverse), place.Load(row.scale), bias),
                row.output);
  });
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(SoftmaxForTarget);
HWY_EXPORT(LogSoftmaxForTarget);
HWY_EXPORT(LayerNormForTarget);

void SoftmaxRows(const float* input, float* output, int64_t rows, int64_t length) {
  ScaledSoftmaxRows({input}, output, rows, length);
}

void ScaledSoftmaxRows(const Logits& logits, float* output, int64_t rows, int64_t length) {
  HWY_DYNAMIC_DISPATCH(SoftmaxForTarget)(logits, output, rows, length);
}

void LogSoftmaxRows(const float* input, float* output, int64_t rows, int64_t length) {
  for (int64_t at = 0; at < rows * length; at += length) {
    HWY_DYNAMIC_DISPATCH(LogSoftmaxForTarget)(input + at, output + at, length);
  }
}

void LayerNormRow(const LayerNormOperands& operands, int64_t length, float epsilon) {
  HWY_DYNAMIC_DISPATCH(LayerNormForTarget)(operands, length, epsilon);
}

}  // namespace sluice
#endif
