#include "core/simd/isa.h"

#include <atomic>

#include "hwy/targets.h"

#if HWY_ARCH_X86
#include <cpuid.h>
#endif

namespace sluice {
namespace {

int64_t BestTarget() {
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return targets & -targets;
}

std::atomic<bool> vnni_allowed = true;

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

bool HasVnni([[maybe_unused]] int vector_bytes) {
#if HWY_ARCH_X86
  static const auto [in_avx2, in_avx512] = [] {
    unsigned avx2 = 0;
    unsigned avx512 = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, 1, &avx2, &unused, &unused, &unused);
    __get_cpuid_count(7, 0, &unused, &unused, &avx512, &unused);
    return std::pair((avx2 & bit_AVXVNNI) != 0, (avx512 & bit_AVX512VNNI) != 0);
  }();
  return vnni_allowed && (vector_bytes == 64 ? in_avx512 : vector_bytes == 32 && in_avx2);
#else
  return false;
#endif
}

void AllowVnniForTest(bool allow) { vnni_allowed = allow; }

}  // namespace sluice
