// Turns a lambda on vectors into a row of the function table.
// Compiled once for each instruction set, hence the unusual guard.

#if defined(SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_
#undef SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_
#else
#define SLUICE_CORE_ELEMENTWISE_ROWS_INL_H_
#endif

#include <algorithm>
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

template <class Body, class D, class T>
HWY_INLINE auto ApplyAt(D d, int64_t i, const T* a, const T* b, const T* c) {
  if constexpr (kArity<T, Body> == 1) {
    return Body()(hn::LoadU(d, a + i));
  } else if constexpr (kArity<T, Body> == 2) {
    return Body()(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
  } else {
    return Body()(hn::LoadU(d, a + i), hn::LoadU(d, b + i), hn::LoadU(d, c + i));
  }
}

template <FunctionKind kKind, class T, class Body>
HWY_FLATTEN void VectorLoop(const void* const* arguments, void* result, int64_t count) {
  const hn::ScalableTag<T> d;
  const auto* a = static_cast<const T*>(arguments[0]);
  const auto* b = static_cast<const T*>(arguments[kArity<T, Body> > 1 ? 1 : 0]);
  const auto* c = static_cast<const T*>(arguments[kArity<T, Body> - 1]);
  for (int64_t i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto value = ApplyAt<Body>(d, i, a, b, c);
    if constexpr (kKind == FunctionKind::kUniform) {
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

// Prefetches, since with so many instructions for each vector the core starts its loads too late.
template <class Body>
HWY_FLATTEN void FetchingLoop(const void* const* arguments, void* result, int64_t count) {
  constexpr int64_t kCacheLine = 16;
  constexpr int64_t kAhead = 16 * kCacheLine;
  const hn::ScalableTag<float> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  const auto* from = static_cast<const float*>(arguments[0]);
  auto* to = static_cast<float*>(result);
  // It fetches nothing past the end, which may be another thread's.
  for (; count >= kAhead + 4 * kLanes; count -= 4 * kLanes, from += 4 * kLanes, to += 4 * kLanes) {
    HWY_UNROLL(4)
    for (int64_t i = 0; i < 4 * kLanes; i += kLanes) {
      if (i % kCacheLine == 0) {
        __builtin_prefetch(from + i + kAhead);
        __builtin_prefetch(to + i + kAhead);
      }
      hn::StoreU(Body()(hn::LoadU(d, from + i)), d, to + i);
    }
  }
  const void* const rest = from;
  VectorLoop<FunctionKind::kUniform, float, Body>(&rest, to, count);
}

// Unrolled, since its body is no longer than the counting around it.
template <class T, class Body>
HWY_FLATTEN void StreamingLoop(const void* const* arguments, void* result, int64_t count) {
  const StreamingTag<T> d;
  const auto* a = static_cast<const T*>(arguments[0]);
  const auto* b = static_cast<const T*>(arguments[1]);
  HWY_UNROLL(4)
  for (int64_t i = 0; i < count; i += hn::MaxLanes(d))
    hn::StoreU(Body()(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, static_cast<T*>(result) + i);
}

// For a step of 0, 1 or 2. With 2, it reads one place past the last element that it returns.
template <class D, class T>
HWY_INLINE auto LoadStepped(D d, const T* from, int64_t step) {
  if (step == 0) return hn::Set(d, *from);
  const auto first = hn::LoadU(d, from);
  return step == 1 ? first : hn::ConcatEven(d, hn::LoadU(d, from + hn::MaxLanes(d)), first);
}

template <class T, class Body>
HWY_FLATTEN void LoopWithSteps(SteppedArgument a, SteppedArgument b, void* result, int64_t count) {
  const auto* x = static_cast<const T*>(a.data);
  const auto* y = static_cast<const T*>(b.data);
  auto* to = static_cast<T*>(result);
  int64_t i = 0;
  if (std::min(a.step, b.step) >= 0 && std::max(a.step, b.step) <= 2) {
    const StreamingTag<T> d;
    constexpr int64_t kLanes = hn::MaxLanes(d);
    for (; i + kLanes < count; i += kLanes) {
      hn::StoreU(
          Body()(LoadStepped(d, x + i * a.step, a.step), LoadStepped(d, y + i * b.step, b.step)), d,
          to + i);
    }
  }
  for (const hn::CappedTag<T, 1> one; i < count; ++i)
    hn::StoreU(Body()(hn::LoadU(one, x + i * a.step), hn::LoadU(one, y + i * b.step)), one, to + i);
}

template <FunctionKind kKind, class Body, class... T>
void AddRow(FunctionTable& table, std::string_view name, double cycles, TypeList<T...>) {
  (table.Add({name, kArity<Lane<T>, Body>, kKind, cycles}, DTypeOf<T>(),
             {&VectorLoop<kKind, Lane<T>, Body>, hn::MaxLanes(hn::ScalableTag<Lane<T>>())}),
   ...);
}

// `body` takes one to three vectors, and returns a vector.
template <class Types, class Body>
void Row(FunctionTable& table, std::string_view name, Types types, double cycles, Body /*body*/) {
  AddRow<FunctionKind::kUniform, Body>(table, name, cycles, types);
}

// `body` takes one vector of floats, and is used enough to earn a larger loop for float32.
template <class Body>
void ActivationRow(FunctionTable& table, std::string_view name, double cycles, Body body) {
  Row(table, name, TypeList<double>(), cycles, body);
  table.Add({name, 1, FunctionKind::kUniform, cycles}, DType::kFloat32,
            {&FetchingLoop<Body>, hn::MaxLanes(hn::ScalableTag<float>())});
}

// `body` takes two vectors, and is so cheap that memory sets its pace.
template <class... T, class Body>
void StreamingRow(FunctionTable& table, std::string_view name, TypeList<T...>, Body /*body*/) {
  (table.Add({name, 2, FunctionKind::kUniform, 0.15}, DTypeOf<T>(),
             {&StreamingLoop<T, Body>, hn::MaxLanes(StreamingTag<T>()), &LoopWithSteps<T, Body>}),
   ...);
}

// `body` returns a mask.
template <class Types, class Body>
void PredicateRow(FunctionTable& table, std::string_view name, Types types, Body /*body*/) {
  AddRow<FunctionKind::kPredicate, Body>(table, name, 0.3, types);
}

}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
