// Vector functions that are right for every input, NaN and infinity included.
// Compiled once for each instruction set, hence the unusual guard.

#if defined(SLUICE_CORE_SIMD_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_CORE_SIMD_MATH_INL_H_
#undef SLUICE_CORE_SIMD_MATH_INL_H_
#else
#define SLUICE_CORE_SIMD_MATH_INL_H_
#endif

#include <array>
#include <limits>
#include <numbers>

#include "core/simd/isa.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// For loops that wait on memory, where 64-byte vectors gain nothing and on some CPUs lose.
template <class T>
using StreamingTag = hn::CappedTag<T, 32 / sizeof(T)>;

template <class V>
HWY_INLINE V Splat(V /*like*/, double value) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(value));
}

// The hardware's own minimum and maximum drop a NaN in one operand.
template <class V>
HWY_INLINE V MaxOrNan(V a, V b) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::Add(a, b), hn::Max(a, b));
  } else {
    return hn::Max(a, b);
  }
}

template <class V>
HWY_INLINE V MinOrNan(V a, V b) {
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::Add(a, b), hn::Min(a, b));
  } else {
    return hn::Min(a, b);
  }
}

// Keeps a NaN in `x`. On x86 that takes only the right order of operands.
template <class V>
HWY_INLINE V ClampKeepingNan(V x, V low, V high) {
  if constexpr (HWY_ARCH_X86) return hn::Min(high, hn::Max(low, x));
  return MinOrNan(high, MaxOrNan(low, x));
}

// Adds to each lane of `sum` the products of its four bytes in `a`, unsigned, and in `b`, signed.
// Only where HasVnni(). In assembly, since a Highway target that has the instruction would compile
// every kernel once more.
template <class V>
HWY_INLINE void AddByteProducts([[maybe_unused]] V a, [[maybe_unused]] V b,
                                [[maybe_unused]] V& sum) {
#if HWY_TARGET == HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#elif HWY_TARGET == HWY_AVX2
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(a.raw), "x"(b.raw));
#endif
}

// Coefficients run from the highest power down.
template <class V, size_t kCount>
HWY_INLINE V Polynomial(V x, const std::array<float, kCount>& coefficients) {
  V sum = Splat(x, coefficients[0]);
  HWY_UNROLL(8)
  for (size_t i = 1; i < kCount; ++i) sum = hn::MulAdd(sum, x, Splat(x, coefficients[i]));
  return sum;
}

inline constexpr double kRounder = 0x1.8p23;  // Adding it rounds a float32 to an integer.

// e^x = 2^n e^r, in float32. Returns kRounder + n + bias, whose low bits are n + bias, and e^r.
template <class V>
HWY_INLINE std::array<V, 2> SplitExp(V x, int bias) {
  const V rounder = Splat(x, kRounder + bias);
  const V shifted = hn::MulAdd(x, Splat(x, std::numbers::log2e), rounder);
  const V n = hn::Sub(shifted, rounder);
  constexpr double kLn2High = 0x1.62e4p-1;  // Short enough that n times it is exact.
  V r = hn::NegMulAdd(n, Splat(x, kLn2High), x);
  r = hn::NegMulAdd(n, Splat(x, std::numbers::ln2 - kLn2High), r);
  return {shifted, Polynomial(r, std::to_array<float>({0.00138145604F, 0.0083687352F, 0.041668389F,
                                                       0.166665211F, 0.49999994F, 1.0F, 1.0F}))};
}

// For float32. Results too small to be normal numbers may come out as 0.
template <class V>
HWY_INLINE V ExpOfNonPositive(V x) {
  const hn::DFromV<V> d;
  const V floor = Splat(x, -88);
  const auto [shifted, power] =
      SplitExp(HWY_ARCH_X86 ? hn::Max(floor, x) : MaxOrNan(floor, x), 127);
  return hn::Mul(
      power,
      hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<decltype(d)>(), shifted))));
}

template <class V>
HWY_INLINE V ExpOf(V x) {
  const hn::DFromV<V> d;
  if constexpr (sizeof(hn::TFromV<V>) == 8) {
    // Both ends are past where the result becomes 0 or infinity.
    const V result = hn::Exp(d, hn::Min(hn::Max(x, Splat(x, -750)), Splat(x, 710)));
    return hn::IfThenElse(hn::IsNaN(x), x, result);
  } else {
    const hn::RebindToSigned<decltype(d)> di;
    const auto [shifted, power] = SplitExp(ClampKeepingNan(x, Splat(x, -104), Splat(x, 89)), 0);
    if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)  // One instruction scales by any power.
      return hn::MulByFloorPow2(power, hn::Sub(shifted, Splat(x, kRounder)));
    // Scale in two halves, as 2^n alone may not be a normal number.
    const auto whole = hn::ShiftLeft<23>(hn::BitCast(di, shifted));
    const auto half = hn::ShiftLeft<23>(hn::ShiftRight<1>(hn::BitCast(di, shifted)));
    const auto one = hn::BitCast(di, Splat(x, 1));
    return hn::Mul(hn::Mul(power, hn::BitCast(d, hn::Add(half, one))),
                   hn::BitCast(d, hn::Add(hn::Sub(whole, half), one)));
  }
}

template <class V>
HWY_INLINE V SigmoidOf(V x) {
  const V small = ExpOf(hn::Neg(hn::Abs(x)));
  const V one = Splat(x, 1);
  return hn::Div(hn::IfThenElse(hn::Lt(x, Splat(x, 0)), small, one), hn::Add(one, small));
}

// For float32. The two below are x P(x^2) / Q(x^2), fitted for the least relative error up to
// where the result rounds to 1.
template <class V>
HWY_INLINE V ErfOf(V x) {
  x = ClampKeepingNan(x, Splat(x, -3.92), Splat(x, 3.92));
  const V square = hn::Mul(x, x);
  const V ratio = hn::Div(
      Polynomial(square, std::to_array<float>({2.05008541e-06F, 0.000284883659F, 0.00376564707F,
                                               0.052748818F, 0.190407127F, 1.12837911F})),
      Polynomial(square, std::to_array<float>({3.80917445e-05F, 0.00116254331F, 0.0149692763F,
                                               0.114109389F, 0.502076685F, 1.0F})));
  const V result = ClampKeepingNan(hn::Mul(x, ratio), Splat(x, -1), Splat(x, 1));
  return hn::IfThenElse(hn::Ge(hn::Abs(x), Splat(x, 3.92)), hn::CopySign(Splat(x, 1), x), result);
}

template <class V>
HWY_INLINE V TanhOf(V x) {
  if constexpr (sizeof(hn::TFromV<V>) == 8) {
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(hn::DFromV<V>(), x));
  } else {
    // The fit ends at 9. By 10 it is over 1 by more than its rounding, so the last clamp gives 1.
    x = ClampKeepingNan(x, Splat(x, -10), Splat(x, 10));
    const V square = hn::Mul(x, x);
    const V ratio =
        hn::Div(Polynomial(square, std::to_array<float>({1.33546729e-08F, 2.06090899e-05F,
                                                         0.00349558867F, 0.133810267F, 1.0F})),
                Polynomial(square, std::to_array<float>({7.77656282e-07F, 0.000328563561F,
                                                         0.025876984F, 0.467143416F, 1.0F})));
    return ClampKeepingNan(hn::Mul(x, ratio), Splat(x, -1), Splat(x, 1));
  }
}

}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
