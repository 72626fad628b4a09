// Casts to and from float32, with the same results as scalar_casts.cc.

#include "core/elementwise/tables.h"
#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/elementwise/vector_casts.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

// As many floats as there are lanes of the wider type.
template <class T>
using Floats = hn::Rebind<float, hn::ScalableTag<hwy::If<sizeof(T) == 8, T, float>>>;

template <class T>
void ToFloat(const void* const* arguments, void* result, int64_t count) {
  const Floats<T> d;
  const auto* from = static_cast<const T*>(arguments[0]);
  for (int64_t i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto x = hn::LoadU(hn::Rebind<T, Floats<T>>(), from + i);
    float* to = static_cast<float*>(result) + i;
    if constexpr (hwy::IsSame<T, double>()) {
      hn::StoreU(hn::DemoteTo(d, x), d, to);
    } else if constexpr (hwy::IsSpecialFloat<T>()) {
      hn::StoreU(hn::PromoteTo(d, x), d, to);
    } else if constexpr (sizeof(T) == 4) {
      hn::StoreU(hn::ConvertTo(d, x), d, to);
    } else {
      hn::StoreU(hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<Floats<T>>(), x)), d, to);
    }
  }
}

template <class T>
void FromFloat(const void* const* arguments, void* result, int64_t count) {
  const hn::Rebind<T, Floats<T>> d;
  const auto* from = static_cast<const float*>(arguments[0]);
  for (int64_t i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto x = hn::LoadU(Floats<T>(), from + i);
    T* to = static_cast<T*>(result) + i;
    if constexpr (hwy::IsSame<T, double>()) {
      hn::StoreU(hn::PromoteTo(d, x), d, to);
    } else if constexpr (hwy::IsSpecialFloat<T>()) {
      hn::StoreU(hn::DemoteTo(d, x), d, to);
    } else {
      const auto whole =
          hn::ConvertTo(hn::RebindToSigned<Floats<T>>(), hn::IfThenZeroElse(hn::IsNaN(x), x));
      if constexpr (sizeof(T) == 4) {
        hn::StoreU(whole, d, to);
      } else {
        hn::StoreU(hn::DemoteTo(d, whole), d, to);
      }
    }
  }
}

#if HWY_TARGET == HWY_AVX3
// The instruction is in assembly, as no Highway target of ours has it. It would flush a denormal.
void RoundNatively(const void* const* arguments, void* result, int64_t count) {
  constexpr int kDenormal = 0x20;
  const hn::ScalableTag<float> d;
  const hn::Rebind<hwy::bfloat16_t, decltype(d)> halves;
  const auto* from = static_cast<const float*>(arguments[0]);
  for (int64_t i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto x = hn::LoadU(d, from + i);
    hn::Vec<decltype(halves)> rounded;
    asm("vcvtneps2bf16 %1, %0" : "=v"(rounded.raw) : "v"(x.raw));
    if (_mm512_fpclass_ps_mask(x.raw, kDenormal) != 0) [[unlikely]]
      rounded = hn::DemoteTo(halves, x);
    hn::StoreU(rounded, halves, static_cast<hwy::bfloat16_t*>(result) + i);
  }
}
#endif

template <class T>
TypedFunction CastOf(bool to_float) {
  return {to_float ? &ToFloat<T> : &FromFloat<T>, hn::MaxLanes(Floats<T>())};
}

TypedFunction CastForTarget(DType from, DType to) {
  const bool to_float = to == DType::kFloat32;
  if (!to_float && from != DType::kFloat32) return {};
  switch (to_float ? from : to) {
    case DType::kFloat64:
      return CastOf<double>(to_float);
#if HWY_TARGET != HWY_SSE2  // Its emulation of F16C loses infinity and NaN.
    case DType::kFloat16:
      return CastOf<hwy::float16_t>(to_float);
#endif
    case DType::kBFloat16:
#if HWY_TARGET == HWY_AVX3
      if (!to_float && HasBFloat16Products()) return {RoundNatively, hn::MaxLanes(Floats<float>())};
#endif
      return CastOf<hwy::bfloat16_t>(to_float);
    case DType::kInt8:
      return CastOf<int8_t>(to_float);
    case DType::kUint8:
      return CastOf<uint8_t>(to_float);
    case DType::kInt16:
      return CastOf<int16_t>(to_float);
    case DType::kInt32:
      return CastOf<int32_t>(to_float);
    default:
      return {};
  }
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(CastForTarget);

TypedFunction VectorCast(DType from, DType to) {
  return HWY_DYNAMIC_DISPATCH(CastForTarget)(from, to);
}

}  // namespace sluice
#endif
