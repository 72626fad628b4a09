#include "kernels/stock/recurrent/gates.h"

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/recurrent/gates.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/places-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using ops::Cell;
using ops::GateFunction;

template <class V>
HWY_NOINLINE V ApplyAny(const GateFunction& function, V x) {
  const hn::DFromV<V> d;
  const V zero = hn::Zero(d);
  const V alpha = Splat(x, function.alpha);
  const V beta = Splat(x, function.beta);
  switch (function.kind) {
    case GateFunction::kSigmoid:
      return SigmoidOf(x);
    case GateFunction::kTanh:
      return TanhOf(x);
    case GateFunction::kRelu:
      return MaxOrNan(x, zero);
    case GateFunction::kSoftsign:
      return hn::Div(x, hn::Add(Splat(x, 1), hn::Abs(x)));
    case GateFunction::kSoftplus:
      return hn::Add(MaxOrNan(x, zero), hn::Log1p(d, ExpOf(hn::Neg(hn::Abs(x)))));
    case GateFunction::kElu:
      return hn::IfThenElse(hn::Lt(x, zero),
                            hn::Mul(alpha, hn::Expm1(d, hn::Clamp(x, Splat(x, -80), zero))), x);
    case GateFunction::kLeakyRelu:
      return hn::IfThenElse(hn::Lt(x, zero), hn::Mul(alpha, x), x);
    case GateFunction::kThresholdedRelu:
      return hn::IfThenElseZero(hn::Gt(x, alpha), x);
    case GateFunction::kHardSigmoid:
      return ClampKeepingNan(hn::MulAdd(alpha, x, beta), zero, Splat(x, 1));
    case GateFunction::kAffine:
      return hn::MulAdd(alpha, x, beta);
    case GateFunction::kScaledTanh:
      break;
  }
  return hn::Mul(alpha, TanhOf(hn::Mul(beta, x)));
}

// With kUsual, the cell has the standard's default functions and no clip, so nothing is called.
template <class T, bool kUsual>
struct Gates {
  using Vector = hn::Vec<hn::ScalableTag<T>>;

  HWY_INLINE Gates(const Cell& cell, const GateRows& rows)
      : cell(cell),
        hidden(rows.hidden),
        projected(reinterpret_cast<const T*>(rows.projected)),
        recalled(reinterpret_cast<T*>(rows.recalled)),
        h(reinterpret_cast<T*>(rows.h)),
        c(reinterpret_cast<T*>(rows.c)),
        peepholes(reinterpret_cast<const T*>(rows.peepholes)) {}

  HWY_INLINE Vector Sum(auto place, int gate) const {
    return hn::Add(place.Load(projected + gate * hidden), place.Load(recalled + gate * hidden));
  }

  HWY_INLINE Vector Clipped(Vector x) const {
    return ClampKeepingNan(x, Splat(x, -cell.clip), Splat(x, cell.clip));
  }
  HWY_INLINE Vector Open(Vector x) const {
    return kUsual ? SigmoidOf(x) : ApplyAny(cell.functions[0], Clipped(x));
  }
  HWY_INLINE Vector Propose(Vector x) const {
    const int which = cell.kind == Cell::kSimple ? 0 : 1;
    return kUsual ? TanhOf(x) : ApplyAny(cell.functions[which], Clipped(x));
  }

  HWY_INLINE void Gru(auto place) const {
    Vector memory = place.Load(recalled + 2 * hidden);
    if (cell.kind == Cell::kGruResetsProducts) memory = hn::Mul(Open(Sum(place, 1)), memory);
    const Vector candidate = Propose(hn::Add(place.Load(projected + 2 * hidden), memory));
    const Vector update = Open(Sum(place, 0));
    const Vector fresh = hn::Mul(hn::Sub(Splat(update, 1), update), candidate);
    place.Store(hn::MulAdd(update, place.Load(h), fresh), h);
  }

  HWY_INLINE Vector LstmGate(auto place, int gate, Vector state) const {
    Vector sum = Sum(place, gate);
    if (peepholes != nullptr) sum = hn::MulAdd(place.Load(peepholes + gate * hidden), state, sum);
    return Open(sum);
  }

  HWY_INLINE void Lstm(auto place) const {
    Vector state = place.Load(c);
    const Vector input = LstmGate(place, 0, state);
    const Vector forget =
        cell.input_forget ? hn::Sub(Splat(input, 1), input) : LstmGate(place, 2, state);
    state = hn::MulAdd(forget, state, hn::Mul(input, Propose(Sum(place, 3))));
    place.Store(state, c);
    const Vector shown = kUsual ? TanhOf(state) : ApplyAny(cell.functions[2], state);
    place.Store(hn::Mul(LstmGate(place, 1, state), shown), h);
  }

  HWY_INLINE void Advance() const {
    if (cell.kind == Cell::kLstm) {
      ForEachPlace<T>(0, hidden, [&](auto place) HWY_ATTR { Lstm(place); });
    } else if (cell.kind == Cell::kSimple) {
      ForEachPlace<T>(0, hidden,
                      [&](auto place) HWY_ATTR { place.Store(Propose(Sum(place, 0)), h); });
    } else {
      ForEachPlace<T>(0, hidden, [&](auto place) HWY_ATTR { Gru(place); });
    }
  }

  HWY_INLINE void Reset() const {
    ForEachPlace<T>(0, hidden, [&](auto place) HWY_ATTR {
      place.Store(hn::Mul(Open(Sum(place, 1)), place.Load(h)), recalled + hidden);
    });
  }

  const Cell cell;
  const int64_t hidden;
  const T* const projected;
  T* const recalled;
  T* const h;
  T* const c;
  const T* const peepholes;
};

template <class T>
HWY_FLATTEN void Advance(const Cell& cell, const GateRows& rows) {
  if constexpr (hwy::IsSame<T, float>()) {
    if (cell.is_usual()) return Gates<T, true>(cell, rows).Advance();
  }
  Gates<T, false>(cell, rows).Advance();
}

template <class T>
HWY_FLATTEN void Reset(const Cell& cell, const GateRows& rows) {
  Gates<T, false>(cell, rows).Reset();
}

GateLoops GatesForTarget(DType dtype) {
  if (dtype == DType::kFloat64) return {&Advance<double>, &Reset<double>};
  return {&Advance<float>, &Reset<float>};
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(GatesForTarget);

GateLoops FindGateLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(GatesForTarget)(dtype); }

}  // namespace sluice
#endif
