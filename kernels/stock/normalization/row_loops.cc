#include "kernels/stock/normalization/row_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/normalization/row_loops.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/places-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());
constexpr float kInfinity = std::numeric_limits<float>::infinity();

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
  Vector largest = hn::Set(Tag(), -kInfinity);
  ForEachPlace(0, length, [&](auto place) HWY_ATTR {
    largest = hn::Max(largest, place.Or(term(place), largest));
  });
  return hn::MaxOfLanes(Tag(), largest);
}

HWY_NOINLINE Vector Capped(Vector x, float cap) {
  return hn::Mul(TanhOf(hn::Mul(x, hn::Set(Tag(), 1 / cap))), hn::Set(Tag(), cap));
}

// Stores `length` logits, from `at` in the values and `mask_at` in the masks. Returns the largest.
HWY_INLINE Vector StoreLogits(const Logits& logits, int64_t at, int64_t mask_at, float* output,
                              int64_t length) {
  const Vector scale = hn::Set(Tag(), logits.scale);
  const float* const values = logits.values + at;
  const float* const mask = logits.mask != nullptr ? logits.mask + mask_at : nullptr;
  const auto store = [&](const auto& change) HWY_ATTR {
    return Largest(length, [&](auto place) HWY_ATTR {
      Vector logit = change(place, hn::Mul(place.Load(values), scale));
      if (mask != nullptr) logit = hn::Add(logit, place.Load(mask));
      place.Store(logit, output);
      return logit;
    });
  };
  if (logits.cap <= 0 && logits.visible == nullptr)
    return store([](auto, Vector logit) HWY_ATTR { return logit; });
  return store([&](auto place, Vector logit) HWY_ATTR {
    if (logits.cap > 0) logit = Capped(logit, logits.cap);
    if (logits.visible == nullptr) return logit;
    const hn::RebindToSigned<Tag> ints;
    const auto flags = hn::PromoteTo(ints, place.Load(logits.visible + mask_at));
    return hn::IfThenElse(hn::RebindMask(Tag(), hn::Eq(flags, hn::Zero(ints))),
                          hn::Set(Tag(), -kInfinity), logit);
  });
}

// The part of a row that gets weights.
struct Weights {
  float* values;
  int64_t length;
  float largest;
  float total;
};

HWY_INLINE Weights StartRow(const Logits& logits, float* output, int64_t row, int64_t length) {
  const int64_t begin = std::clamp<int64_t>(logits.begin + row * logits.shift, 0, length);
  const int64_t end = std::clamp(logits.end + row * logits.shift, begin, length);
  output += row * logits.row_step;
  Weights weights = {output + begin, end - begin};
  weights.largest =
      hn::GetLane(StoreLogits(logits, row * logits.row_step + begin, row * logits.mask_step + begin,
                              weights.values, weights.length));
  std::fill(output, output + begin, 0);
  std::fill(output + end, output + length, 0);
  if (logits.sinks != nullptr && logits.sinks[row * logits.sink_step] != -kInfinity) {
    const float sink = logits.sinks[row * logits.sink_step];
    weights.largest = std::max(weights.largest, sink);
    weights.total = std::exp(sink - weights.largest);
  } else if (logits.hidden_row_is_zero && weights.largest == -kInfinity) {
    weights.largest = 0;
    weights.total = 1;
  }
  return weights;
}

// Each pass waits on a reduction by the one before, so it goes over several rows, which overlap.
HWY_FLATTEN void SoftmaxForTarget(const Logits& given, float* output, int64_t rows,
                                  int64_t length) {
  constexpr int64_t kGroup = 4;
  const Logits logits = given;
  for (int64_t first = 0; first < rows; first += kGroup) {
    std::array<Weights, kGroup> storage;
    const std::span group(storage.data(), std::min(rows - first, kGroup));
    for (int64_t row = 0; row < std::ssize(group); ++row)
      group[row] = StartRow(logits, output, first + row, length);
    for (Weights& row : group) {
      row.total += Sum(row.length, [shift = hn::Set(Tag(), row.largest),
                                    values = row.values](auto place) HWY_ATTR {
        const Vector power = ExpOfNonPositive(hn::Sub(place.Load(values), shift));
        place.Store(power, values);
        return power;
      });
    }
    for (const Weights row : group) {
      const Vector inverse = hn::Set(Tag(), 1 / row.total);
      ForEachPlace(0, row.length, [&](auto place) HWY_ATTR {
        place.Store(hn::Mul(place.Load(row.values), inverse), row.values);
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
  const auto element = [&](auto place) HWY_ATTR { return place.Load(row.input); };
  const Vector mean = hn::Set(Tag(), row.centres ? Sum(length, element) / count : 0);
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
  ScaledSoftmaxRows({input, length}, output, rows, length);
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
