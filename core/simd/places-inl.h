// Walks a dense row a vector at a time, with one body for the whole vectors and for the rest.
// Compiled once for each instruction set, hence the unusual guard.

#if defined(SLUICE_CORE_SIMD_PLACES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_CORE_SIMD_PLACES_INL_H_
#undef SLUICE_CORE_SIMD_PLACES_INL_H_
#else
#define SLUICE_CORE_SIMD_PLACES_INL_H_
#endif

#include <cstdint>

#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {

// A place in a row, with a whole vector there or only its first lanes.
template <class T, bool kWhole>
struct Place {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;

  int64_t at;
  int64_t lanes = hn::MaxLanes(Tag());

  // Of a row of any type, with as many lanes.
  template <class Element>
  HWY_INLINE auto Load(const Element* row) const {
    const hn::Rebind<Element, Tag> tag;
    return kWhole ? hn::LoadU(tag, row + at) : hn::LoadN(tag, row + at, lanes);
  }
  HWY_INLINE void Store(Vector value, T* row) const {
    kWhole ? hn::StoreU(value, Tag(), row + at) : hn::StoreN(value, Tag(), row + at, lanes);
  }
  HWY_INLINE Vector Or(Vector value, Vector beyond) const {
    return kWhole ? value : hn::IfThenElse(hn::FirstN(Tag(), lanes), value, beyond);
  }
};

template <class T = float, class Body>
HWY_INLINE void ForEachPlace(int64_t begin, int64_t end, const Body& body) {
  constexpr int64_t kWidth = hn::MaxLanes(hn::ScalableTag<T>());
  for (; begin + kWidth <= end; begin += kWidth) body(Place<T, true>{begin});
  if (begin < end) body(Place<T, false>{begin, end - begin});
}

}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
