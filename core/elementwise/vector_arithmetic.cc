// Arithmetic, comparison, logic and selection. Integers wrap around.

#include "core/elementwise/tables.h"
#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/elementwise/vector_arithmetic.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/elementwise/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

template <class V>
HWY_INLINE V Zero(V /*like*/) {
  return hn::Zero(hn::DFromV<V>());
}

template <class V>
HWY_INLINE V Sign(V x) {
  const V positive = hn::IfThenElse(hn::Gt(x, Zero(x)), Splat(x, 1), x);
  return hn::IfThenElse(hn::Lt(x, Zero(x)), hn::Sub(Zero(x), Splat(x, 1)), positive);
}

// A count of the type's width or more, or a negative one, shifts every bit out.
template <bool kLeft, class V>
HWY_INLINE V Shift(V x, V count) {
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> bits;
  const auto last = hn::Set(bits, sizeof(hn::TFromV<V>) * 8 - 1);
  const V limited = hn::BitCast(d, hn::Min(hn::BitCast(bits, count), last));
  if constexpr (!kLeft && hwy::IsSigned<hn::TFromV<V>>()) return hn::Shr(x, limited);
  return hn::IfThenElseZero(hn::Eq(limited, count),
                            kLeft ? hn::Shl(x, limited) : hn::Shr(x, limited));
}

template <class T>
void SelectLoop(const void* const* arguments, void* result, int64_t count) {
  const hn::ScalableTag<T> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  const auto* condition = static_cast<const uint8_t*>(arguments[0]);
  const auto* chosen = static_cast<const T*>(arguments[1]);
  const auto* other = static_cast<const T*>(arguments[2]);
  for (int64_t i = 0; i < count; i += hn::MaxLanes(d)) {
    hn::Vec<decltype(d)> flags;
    if constexpr (sizeof(T) == 1) {
      flags = hn::LoadU(bytes, condition + i);
    } else {
      flags = hn::PromoteTo(d, hn::LoadU(bytes, condition + i));
    }
    hn::StoreU(hn::IfThenElse(hn::Eq(flags, hn::Zero(d)), hn::LoadU(d, other + i),
                              hn::LoadU(d, chosen + i)),
               d, static_cast<T*>(result) + i);
  }
}

FunctionTable BuildTable() {
  constexpr TypeList<bool> kBool;
  constexpr auto kSignedNumbers = kFloatTypes + kSignedTypes;
  constexpr double kCheap = 0.15;
  FunctionTable t;
  // clang-format off
  StreamingRow(t, "Add", kNumberTypes, [](auto a, auto b) HWY_ATTR { return hn::Add(a, b); });
  StreamingRow(t, "Sub", kNumberTypes, [](auto a, auto b) HWY_ATTR { return hn::Sub(a, b); });
  StreamingRow(t, "Mul", kNumberTypes, [](auto a, auto b) HWY_ATTR { return hn::Mul(a, b); });
  Row(t, "Div", kFloatTypes, 0.6, [](auto a, auto b) HWY_ATTR { return hn::Div(a, b); });
  Row(t, "Min", kNumberTypes + kBool, 0.3, [](auto a, auto b) HWY_ATTR { return MinOrNan(a, b); });
  Row(t, "Max", kNumberTypes + kBool, 0.3, [](auto a, auto b) HWY_ATTR { return MaxOrNan(a, b); });
  Row(t, "Clip", kNumberTypes, 0.3, [](auto x, auto low, auto high) HWY_ATTR { return ClampKeepingNan(x, low, high); });
  Row(t, "Neg", kSignedNumbers, kCheap, [](auto x) HWY_ATTR { return hn::Neg(x); });
  Row(t, "Abs", kSignedNumbers, kCheap, [](auto x) HWY_ATTR { return hn::Abs(x); });
  Row(t, "Abs", kUnsignedTypes, kCheap, [](auto x) HWY_ATTR { return x; });
  Row(t, "Sign", kNumberTypes, 0.3, [](auto x) HWY_ATTR { return Sign(x); });
  Row(t, "Relu", kSignedNumbers, kCheap, [](auto x) HWY_ATTR { return hn::IfThenZeroElse(hn::Lt(x, Zero(x)), x); });
  Row(t, "PRelu", kFloatTypes + TypeList<int32_t, int64_t, uint32_t, uint64_t>(), 0.3, [](auto x, auto slope) HWY_ATTR { return hn::IfThenElse(hn::Lt(x, Zero(x)), hn::Mul(x, slope), x); });
  Row(t, "Floor", kFloatTypes, kCheap, [](auto x) HWY_ATTR { return hn::Floor(x); });
  Row(t, "Ceil", kFloatTypes, kCheap, [](auto x) HWY_ATTR { return hn::Ceil(x); });
  Row(t, "Round", kFloatTypes, kCheap, [](auto x) HWY_ATTR { return hn::Round(x); });
  Row(t, "Sqrt", kFloatTypes, 0.7, [](auto x) HWY_ATTR { return hn::Sqrt(x); });
  Row(t, "Reciprocal", kFloatTypes, 0.6, [](auto x) HWY_ATTR { return hn::Div(Splat(x, 1), x); });

  Row(t, "And", kIntegerTypes + kBool, kCheap, [](auto a, auto b) HWY_ATTR { return hn::And(a, b); });
  Row(t, "Or", kIntegerTypes + kBool, kCheap, [](auto a, auto b) HWY_ATTR { return hn::Or(a, b); });
  Row(t, "Xor", kIntegerTypes + kBool, kCheap, [](auto a, auto b) HWY_ATTR { return hn::Xor(a, b); });
  Row(t, "Not", kIntegerTypes, kCheap, [](auto x) HWY_ATTR { return hn::Not(x); });
  Row(t, "Not", kBool, kCheap, [](auto x) HWY_ATTR { return hn::Xor(x, Splat(x, 1)); });
  Row(t, "ShiftLeft", kIntegerTypes, 0.5, [](auto x, auto n) HWY_ATTR { return Shift<true>(x, n); });
  Row(t, "ShiftRight", kIntegerTypes, 0.5, [](auto x, auto n) HWY_ATTR { return Shift<false>(x, n); });

  PredicateRow(t, "Equal", kNumberTypes + kBool, [](auto a, auto b) HWY_ATTR { return hn::Eq(a, b); });
  PredicateRow(t, "NotEqual", kNumberTypes + kBool, [](auto a, auto b) HWY_ATTR { return hn::Not(hn::Eq(a, b)); });
  PredicateRow(t, "Less", kNumberTypes, [](auto a, auto b) HWY_ATTR { return hn::Lt(a, b); });
  PredicateRow(t, "LessOrEqual", kNumberTypes, [](auto a, auto b) HWY_ATTR { return hn::Le(a, b); });
  PredicateRow(t, "Greater", kNumberTypes, [](auto a, auto b) HWY_ATTR { return hn::Gt(a, b); });
  PredicateRow(t, "GreaterOrEqual", kNumberTypes, [](auto a, auto b) HWY_ATTR { return hn::Ge(a, b); });
  PredicateRow(t, "IsNaN", kFloatTypes, [](auto x) HWY_ATTR { return hn::IsNaN(x); });
  PredicateRow(t, "IsInf", kFloatTypes, [](auto x) HWY_ATTR { return hn::IsInf(x); });
  // clang-format on

  for (const DType dtype : kTensorTypes.members()) {
    t.Add({"Where", 3, FunctionKind::kSelect, 0.3}, dtype,
          VisitBySize(SizeOf(dtype), []<class T>(T) {
            return TypedFunction{&SelectLoop<T>, hn::MaxLanes(hn::ScalableTag<T>())};
          }));
  }

  // No instruction divides vectors of integers.
  const Function& division = ScalarFunctions().rows().at("Div");
  for (const DType dtype : kIntegers.members()) {
    t.Add(division, dtype, division.by_type[static_cast<int>(dtype)]);
  }
  return t;
}

const FunctionTable* ArithmeticForTarget() {
  static const auto* const table = new FunctionTable(BuildTable());
  return table;
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(ArithmeticForTarget);

const FunctionTable& VectorArithmetic() { return *HWY_DYNAMIC_DISPATCH(ArithmeticForTarget)(); }

}  // namespace sluice
#endif
