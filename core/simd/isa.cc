#include "core/simd/isa.h"

#include <atomic>

#include "hwy/targets.h"

#if HWY_ARCH_X86
#include <cpuid.h>

#include "hwy/x86_cpuid.h"
#endif

namespace sluice {
namespace {

int64_t BestTarget() {
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return targets & -targets;
}

std::atomic<Extension> cap = Extension::kAll;

struct Extensions {
  bool vnni_in_avx2 = false;
  bool vnni_in_avx512 = false;
  bool bfloat16 = false;
  bool amx = false;
};

const Extensions& TheExtensions() {
  static const Extensions extensions = []() -> Extensions {
#if HWY_ARCH_X86
    constexpr unsigned kAmxWithBothTypes = 1U << 22 | 1U << 24 | 1U << 25;
    unsigned eax = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    unsigned unused = 0;
    __get_cpuid_count(7, 1, &eax, &unused, &unused, &unused);
    __get_cpuid_count(7, 0, &unused, &unused, &ecx, &edx);
    return {(eax & bit_AVXVNNI) != 0, (ecx & bit_AVX512VNNI) != 0, (eax & bit_AVX512BF16) != 0,
            (edx & kAmxWithBothTypes) == kAmxWithBothTypes};
#else
    return {};
#endif
  }();
  return extensions;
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

bool HasVnni(int vector_bytes) {
  return cap >= Extension::kVnni &&
         (vector_bytes == 64 ? TheExtensions().vnni_in_avx512
                             : vector_bytes == 32 && TheExtensions().vnni_in_avx2);
}

bool HasBFloat16Products() { return cap == Extension::kAll && TheExtensions().bfloat16; }

bool HasAmx() { return TheExtensions().amx; }

bool IsAmd() {
#if HWY_ARCH_X86
  static const bool is_amd = hwy::x86::IsAMD();
  return is_amd;
#else
  return false;
#endif
}

void CapExtensionsForTest(Extension most) { cap = most; }

}  // namespace sluice
