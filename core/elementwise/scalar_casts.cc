// Casts between any two of kAllTypes. A float becomes an integer by truncation, saturating at the
// type's limits, with NaN as 0. An integer wraps around.
//
// The narrow types have casts to and from float32 and float64 alone: see narrow_casts.h.

#include <Eigen/Core>
#include <cmath>
#include <limits>

#include "core/elementwise/narrow_casts.h"
#include "core/elementwise/tables.h"

namespace sluice {
namespace {

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Eigen::half> || std::is_same_v<T, Eigen::bfloat16>;

// Rounding to the odd neighbour lets a second rounding, to half precision, come out as one would.
float RoundToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || !std::isfinite(nearest) || (std::bit_cast<uint32_t>(nearest) & 1) != 0) {
    return nearest;
  }
  return std::nextafter(nearest, value > nearest ? HUGE_VALF : -HUGE_VALF);
}

template <class To, class From>
To Convert(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (kIsHalf<From>) {
    return Convert<To>(static_cast<float>(value));
  } else if constexpr (kIsHalf<To>) {
    return To(RoundToOdd(static_cast<double>(value)));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return std::isnan(value) ? 0 : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void CastLoop(const void* const* arguments, void* result, int64_t count) {
  const auto* from = static_cast<const From*>(arguments[0]);
  auto* to = static_cast<To*>(result);
  for (int64_t i = 0; i < count; ++i) to[i] = Convert<To>(from[i]);
}

template <class Body>
DenseLoop VisitAny(DType dtype, const Body& body) {
  if (dtype == DType::kFloat16) return body(Eigen::half());
  if (dtype == DType::kBFloat16) return body(Eigen::bfloat16());
  return Visit(kNumberTypes + TypeList<bool>(), dtype, body);
}

template <DType kNarrow, class Real>
void DecodeLoop(const void* const* arguments, void* result, int64_t count) {
  DecodeNarrow(kNarrow, static_cast<const uint8_t*>(arguments[0]), static_cast<Real*>(result),
               count);
}

template <DType kNarrow, class Real>
void EncodeLoop(const void* const* arguments, void* result, int64_t count) {
  EncodeNarrow(kNarrow, static_cast<const Real*>(arguments[0]), static_cast<uint8_t*>(result),
               count);
}

// Tries each narrow type from kNarrow on.
template <class Real, DType kNarrow = DType::kFloat8E4M3FN>
DenseLoop NarrowLoop(DType from, DType to) {
  if constexpr (kNarrowTypes.contains(kNarrow)) {
    if (from == kNarrow && to == DTypeOf<Real>()) return &DecodeLoop<kNarrow, Real>;
    if (from == DTypeOf<Real>() && to == kNarrow) return &EncodeLoop<kNarrow, Real>;
    return NarrowLoop<Real, DType{static_cast<int>(kNarrow) + 1}>(from, to);
  } else {
    Unsupported("a direct cast from ", from, " to ", to);
  }
}

}  // namespace

TypedFunction ScalarCast(DType from, DType to) {
  if (kNarrowTypes.contains(from) || kNarrowTypes.contains(to)) {
    const bool is_double = from == DType::kFloat64 || to == DType::kFloat64;
    return {is_double ? NarrowLoop<double>(from, to) : NarrowLoop<float>(from, to)};
  }
  // A bool is the byte 0 or 1, so the loops from uint8 serve it too.
  return {VisitAny(from == DType::kBool ? DType::kUint8 : from, [to]<class From>(From) {
    return VisitAny(to, []<class To>(To) -> DenseLoop { return &CastLoop<From, To>; });
  })};
}

}  // namespace sluice
