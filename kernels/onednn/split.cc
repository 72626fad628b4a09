#include "kernels/onednn/split.h"

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/onednn/split.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Halves = hn::Rebind<uint16_t, Floats>;
using Vector = hn::Vec<Floats>;

constexpr float kLargestBFloat16 = 0x1.FEp127F;

// To the nearest bfloat16, for a number that will not overflow.
HWY_INLINE Vector Rounded(Vector x) {
  const auto bits = hn::Add(hn::BitCast(Words(), x), hn::Set(Words(), 0x8000));
  return hn::BitCast(Floats(), hn::And(bits, hn::Set(Words(), 0xFFFF0000)));
}

HWY_INLINE void Store(Vector x, uint16_t* to, int64_t count) {
  hn::StoreN(hn::TruncateTo(Halves(), hn::ShiftRight<16>(hn::BitCast(Words(), x))), Halves(), to,
             count);
}

void SplitForTarget(Side side, const float* rows, int64_t count, int64_t length, uint16_t* parts) {
  const int64_t low_run = side == Side::kSource ? 2 : 1;
  const Vector largest = hn::Set(Floats(), kLargestBFloat16);
  for (; count > 0; --count, rows += length, parts += 3 * length) {
    for (int64_t at = 0; at < length; at += hn::MaxLanes(Floats())) {
      const Vector x = hn::LoadN(Floats(), rows + at, length - at);
      const auto is_finite = hn::IsFinite(x);
      const Vector finite = hn::IfThenElseZero(is_finite, x);
      const Vector high = Rounded(hn::Clamp(finite, hn::Neg(largest), largest));
      // Adding makes any NaN one that shows in its upper half.
      Store(hn::IfThenElse(is_finite, high, hn::Add(x, x)), parts + at, length - at);
      Store(high, parts + (3 - low_run) * length + at, length - at);
      Store(Rounded(hn::Sub(finite, high)), parts + low_run * length + at, length - at);
    }
  }
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(SplitForTarget);

void SplitRows(Side side, const float* rows, int64_t count, int64_t length, void* parts) {
  HWY_DYNAMIC_DISPATCH(SplitForTarget)(side, rows, count, length, static_cast<uint16_t*>(parts));
}

}  // namespace sluice
#endif
