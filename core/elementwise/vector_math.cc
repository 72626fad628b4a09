// Transcendental functions. docs/eager.md gives their error bounds.

#include <cmath>
#include <limits>
#include <numbers>

#include "core/elementwise/tables.h"
#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/elementwise/vector_math.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/elementwise/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using ScalarFunction = double (*)(double);

template <class V>
HWY_NOINLINE V EachLane(V x, ScalarFunction function) {
  const hn::DFromV<V> d;
  std::array<hn::TFromV<V>, hn::MaxLanes(d)> lanes;
  hn::StoreU(x, d, lanes.data());
  for (auto& lane : lanes) lane = static_cast<hn::TFromV<V>>(function(lane));
  return hn::LoadU(d, lanes.data());
}

// Highway's functions hold within a range. The C library answers for the lanes outside it, and
// for those alone, so that no result depends on its neighbours.
template <class V>
HWY_INLINE V Within(V x, double low, double high, V result, ScalarFunction exact) {
  const auto inside = hn::And(hn::Ge(x, Splat(x, low)), hn::Le(x, Splat(x, high)));
  if (hn::AllTrue(hn::DFromV<V>(), inside)) [[likely]]
    return result;
  return hn::IfThenElse(inside, result, EachLane(x, exact));
}

template <class V>
HWY_INLINE V Erf(V x) {
  if constexpr (sizeof(hn::TFromV<V>) == 4) {
    return ErfOf(x);
  } else {
    return EachLane(x, std::erf);
  }
}

template <class V>
HWY_INLINE V Gelu(V x) {
  const V gate = hn::Add(Erf(hn::Mul(x, Splat(x, std::numbers::sqrt2 / 2))), Splat(x, 1));
  return hn::Mul(hn::Mul(x, Splat(x, 0.5)), gate);
}

// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative x.
template <class V>
HWY_INLINE V GeluTanh(V x) {
  constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const V inner =
      hn::Mul(x, hn::MulAdd(hn::Mul(x, x), Splat(x, 0.044715 * kScale), Splat(x, kScale)));
  return hn::Mul(x, SigmoidOf(inner));
}

// A power that is too small to matter beside 1 may be rough, and one near overflow infinite.
template <class V>
HWY_INLINE V Swish(V x) {
  if constexpr (sizeof(hn::TFromV<V>) == 8) {
    return hn::Div(x, hn::Add(Splat(x, 1), ExpOf(hn::Neg(x))));
  } else {
    const hn::DFromV<V> d;
    const auto [shifted, power] =
        SplitExp(hn::Clamp(hn::Neg(x), Splat(x, -80), Splat(x, 88.7)), 127);
    const auto scale = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<decltype(d)>(), shifted));
    return hn::Div(x, hn::MulAdd(power, hn::BitCast(d, scale), Splat(x, 1)));
  }
}

template <class V>
HWY_INLINE V HardSwish(V x) {
  const V ramp = hn::MulAdd(x, Splat(x, 1.0 / 6), Splat(x, 0.5));
  return hn::Mul(x, ClampKeepingNan(ramp, Splat(x, 0), Splat(x, 1)));
}

template <class V>
HWY_INLINE V Softplus(V x) {
  return hn::Add(MaxOrNan(x, Splat(x, 0)), hn::Log1p(hn::DFromV<V>(), ExpOf(hn::Neg(hn::Abs(x)))));
}

template <class V>
HWY_INLINE V Cosh(V x) {
  const V half = hn::Mul(ExpOf(hn::Abs(x)), Splat(x, 0.5));
  return hn::Add(half, hn::Div(Splat(x, 0.25), half));
}

template <class V>
using D = hn::DFromV<V>;

// Highway's sine and expm1 lose the sign of zero.
template <class V>
HWY_INLINE V KeepZero(V x, V result) {
  return hn::IfThenElse(hn::Eq(x, Splat(x, 0)), x, result);
}

// Highway's cancels digits just above ln(2) / 2, so go by half the argument there.
template <class V>
HWY_INLINE V Expm1(V x) {
  const auto halved = hn::And(hn::Gt(x, Splat(x, 0.34)), hn::Lt(x, Splat(x, 0.68)));
  const V y = hn::Expm1(D<V>(), hn::IfThenElse(halved, hn::Mul(x, Splat(x, 0.5)), x));
  return KeepZero(x, hn::IfThenElse(halved, hn::MulAdd(y, y, hn::Add(y, y)), y));
}

template <class V>
HWY_INLINE V Sin(V x) {
  return KeepZero(x, hn::Sin(D<V>(), x));
}

constexpr double kTiny = std::numeric_limits<float>::min();
constexpr double kHuge = 1e18;  // Its square is still a float32.
constexpr double kNearlyOne = 1 - 1e-6;
// Highway reduces an angle accurately only with fused multiply-add.
constexpr double kAngle = HWY_NATIVE_FMA ? 100 : 1.5;

FunctionTable BuildTable() {
  FunctionTable t;
  // clang-format off
  ActivationRow(t, "Exp", 1, [](auto x) HWY_ATTR { return ExpOf(x); });
  ActivationRow(t, "Tanh", 1, [](auto x) HWY_ATTR { return TanhOf(x); });
  ActivationRow(t, "Sigmoid", 1.5, [](auto x) HWY_ATTR { return SigmoidOf(x); });
  ActivationRow(t, "Erf", 1.2, [](auto x) HWY_ATTR { return Erf(x); });
  ActivationRow(t, "Gelu", 1.5, [](auto x) HWY_ATTR { return Gelu(x); });
  ActivationRow(t, "GeluTanh", 1.5, [](auto x) HWY_ATTR { return GeluTanh(x); });
  ActivationRow(t, "Swish", 1, [](auto x) HWY_ATTR { return Swish(x); });
  Row(t, "HardSwish", kFloatTypes, 0.3, [](auto x) HWY_ATTR { return HardSwish(x); });
  Row(t, "Softplus", kFloatTypes, 4, [](auto x) HWY_ATTR { return Softplus(x); });
  Row(t, "Log", kFloatTypes, 2, []<class V>(V x) HWY_ATTR { return Within(x, kTiny, kHuge, hn::Log(D<V>(), x), std::log); });
  Row(t, "Log1p", kFloatTypes, 3, []<class V>(V x) HWY_ATTR { return Within(x, -0.5, kHuge, hn::Log1p(D<V>(), x), std::log1p); });
  Row(t, "Expm1", kFloatTypes, 2, []<class V>(V x) HWY_ATTR { return Within(x, -80, 80, Expm1(x), std::expm1); });
  Row(t, "Sin", kFloatTypes, 2, []<class V>(V x) HWY_ATTR { return Within(x, -kAngle, kAngle, Sin(x), std::sin); });
  Row(t, "Cos", kFloatTypes, 2, []<class V>(V x) HWY_ATTR { return Within(x, -kAngle, kAngle, hn::Cos(D<V>(), x), std::cos); });
  Row(t, "Tan", kFloatTypes, 4, []<class V>(V x) HWY_ATTR { return Within(x, -kAngle, kAngle, hn::Div(Sin(x), hn::Cos(D<V>(), x)), std::tan); });
  Row(t, "Asin", kFloatTypes, 3, []<class V>(V x) HWY_ATTR { return Within(x, -1, 1, hn::Asin(D<V>(), x), std::asin); });
  Row(t, "Acos", kFloatTypes, 3, []<class V>(V x) HWY_ATTR { return Within(x, -1, 1, hn::Acos(D<V>(), x), std::acos); });
  Row(t, "Atan", kFloatTypes, 3, []<class V>(V x) HWY_ATTR { return Within(x, -kHuge, kHuge, hn::Atan(D<V>(), x), std::atan); });
  Row(t, "Sinh", kFloatTypes, 3, []<class V>(V x) HWY_ATTR { return Within(x, -80, 80, hn::Sinh(D<V>(), x), std::sinh); });
  Row(t, "Cosh", kFloatTypes, 2, []<class V>(V x) HWY_ATTR { return Within(x, -80, 80, Cosh(x), std::cosh); });
  Row(t, "Asinh", kFloatTypes, 5, []<class V>(V x) HWY_ATTR { return Within(x, -kHuge, kHuge, hn::Asinh(D<V>(), x), std::asinh); });
  Row(t, "Acosh", kFloatTypes, 5, []<class V>(V x) HWY_ATTR { return Within(x, 1, kHuge, hn::Acosh(D<V>(), x), std::acosh); });
  Row(t, "Atanh", kFloatTypes, 4, []<class V>(V x) HWY_ATTR { return Within(x, -kNearlyOne, kNearlyOne, hn::Atanh(D<V>(), x), std::atanh); });
  // clang-format on
  return t;
}

const FunctionTable* MathForTarget() {
  static const auto* const table = new FunctionTable(BuildTable());
  return table;
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(MathForTarget);

const FunctionTable& VectorMath() { return *HWY_DYNAMIC_DISPATCH(MathForTarget)(); }

}  // namespace sluice
#endif
