// Turns a lambda on vectors into a row of the function table.
// Compiled once for each instruction set, hence the unusual guard.

#if defined(SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_
#undef SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_
#else
#define SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_
#endif

#include <type_traits>

#include "core/elementwise/function.h"
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {

template <class T>
using Lane = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class T, class Body, class V = hn::Vec<hn::ScalableTag<T>>>
inline constexpr int kArity = std::is_invocable_v<Body, V>      ? 1
                              : std::is_invocable_v<Body, V, V> ? 2
                                                                : 3;

template <class T, class Body>
HWY_INLINE auto ApplyAt(int64_t i, const T* a, const T* b, const T* c) {
  const hn::ScalableTag<T> d;
  if constexpr (kArity<T, Body> == 1) {
    return Body()(hn::LoadU(d, a + i));
  } else if constexpr (kArity<T, Body> == 2) {
    return Body()(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
  } else {
    return Body()(hn::LoadU(d, a + i), hn::LoadU(d, b + i), hn::LoadU(d, c + i));
  }
}

template <Signature kSignature, class T, class Body>
HWY_FLATTEN void VectorLoop(const void* const* arguments, void* result, int64_t count) {
  const hn::ScalableTag<T> d;
  const auto* a = static_cast<const T*>(arguments[0]);
  const auto* b = static_cast<const T*>(arguments[kArity<T, Body> > 1 ? 1 : 0]);
  const auto* c = static_cast<const T*>(arguments[kArity<T, Body> - 1]);
  for (int64_t i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto value = ApplyAt<T, Body>(i, a, b, c);
    if constexpr (kSignature == Signature::kUniform) {
      hn::StoreU(value, d, static_cast<T*>(result) + i);
    } else {
      const hn::RebindToUnsigned<decltype(d)> bits;
      const hn::Rebind<uint8_t, decltype(d)> bytes;
      const auto flags = hn::IfThenElseZero(hn::RebindMask(bits, value), hn::Set(bits, 1));
      if constexpr (sizeof(T) == 1) {
        hn::StoreU(flags, bytes, static_cast<uint8_t*>(result) + i);
      } else {
        hn::StoreU(hn::TruncateTo(bytes, flags), bytes, static_cast<uint8_t*>(result) + i);
      }
    }
  }
}

template <Signature kSignature, class Body, class... T>
void AddRow(FunctionTable& table, std::string_view name, double cycles, TypeList<T...>) {
  (table.Add({name, kArity<Lane<T>, Body>, kSignature, cycles}, DTypeOf<T>(),
             {&VectorLoop<kSignature, Lane<T>, Body>, hn::MaxLanes(hn::ScalableTag<Lane<T>>())}),
   ...);
}

// `body` takes one to three vectors, and returns a vector.
template <class Types, class Body>
void Row(FunctionTable& table, std::string_view name, Types types, double cycles, Body /*body*/) {
  AddRow<Signature::kUniform, Body>(table, name, cycles, types);
}

// `body` returns a mask.
template <class Types, class Body>
void PredicateRow(FunctionTable& table, std::string_view name, Types types, Body /*body*/) {
  AddRow<Signature::kPredicate, Body>(table, name, 0.3, types);
}

}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
