#include "core/simd/isa.h"

#include "hwy/targets.h"

namespace sluice {
namespace {

int64_t BestTarget() {
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return targets & -targets;
}

}  // namespace

std::string_view IsaName() {
  switch (BestTarget()) {
    case HWY_AVX3:
      return "avx512";
    case HWY_AVX2:
      return "avx2";
    case HWY_SSE2:
      return "sse2";
    default:
      return hwy::TargetName(BestTarget());
  }
}

int VectorBytes() {
  // Asking the CPU traps to the hypervisor, which takes microseconds.
  static const int bytes = BestTarget() == HWY_AVX3 ? 64 : BestTarget() == HWY_AVX2 ? 32 : 16;
  return bytes;
}

}  // namespace sluice
