#include "kernels/onednn/magnitude.h"

#include <atomic>

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/onednn/magnitude.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// As integers, magnitudes keep their order and NaN comes after infinity.
bool AllBelowForTarget(const float* values, int64_t count, float limit) {
  const hn::ScalableTag<float> floats;
  const hn::RebindToSigned<decltype(floats)> bits;
  constexpr int64_t kLanes = hn::MaxLanes(floats);
  const int64_t whole = count & -kLanes;
  auto largest = hn::BitCast(bits, hn::Abs(hn::LoadN(floats, values + whole, count - whole)));
  for (int64_t at = 0; at < whole; at += kLanes)
    largest = hn::Max(largest, hn::BitCast(bits, hn::Abs(hn::LoadU(floats, values + at))));
  return hn::ReduceMax(bits, largest) < hwy::BitCastScalar<int32_t>(limit);
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(AllBelowForTarget);

bool AllBelow(const float* values, int64_t count, float limit) {
  return HWY_DYNAMIC_DISPATCH(AllBelowForTarget)(values, count, limit);
}

bool AllModerate(const float* values, int64_t count, Team& team) {
  constexpr float kLargest = 1e12F;
  constexpr Cost kScanElement = {.cycles = 0.15, .bytes = 4};
  std::atomic<bool> moderate = true;
  team.ParallelFor(count, kScanElement, [&](int64_t begin, int64_t end) {
    if (!AllBelow(values + begin, end - begin, kLargest)) moderate = false;
  });
  return moderate;
}

}  // namespace sluice
#endif
