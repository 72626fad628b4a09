#include "core/simd/cpu_class.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/simd/isa.h"

#if HWY_ARCH_X86
#include <cpuid.h>
#endif

namespace sluice {

std::string_view Name(CpuClass cpu) {
  return std::array{"avx2", "avx512", "avx512_bf16", "amx"}[static_cast<int>(cpu)];
}

CpuClass ThisCpuClass() {
  if (VectorBytes() < 64) return CpuClass::kAvx2;
  if (!HasVnni(64) || !HasBFloat16Products()) return CpuClass::kAvx512;
  return HasAmx() ? CpuClass::kAmx : CpuClass::kAvx512Bf16;
}

std::string ThisCpuName() {
#if HWY_ARCH_X86
  std::array<unsigned, 13> brand = {};  // The last word ends the text.
  for (size_t part = 0; part < 3; ++part) {
    unsigned* words = &brand[4 * part];
    __get_cpuid(0x80000002 + part, words, words + 1, words + 2, words + 3);
  }
  unsigned signature = 0;
  unsigned unused = 0;
  __get_cpuid(1, &signature, &unused, &unused, &unused);
  return absl::StrCat(absl::StripAsciiWhitespace(reinterpret_cast<const char*>(brand.data())), " (",
                      absl::Hex(signature), ")");
#else
  return std::string(IsaName());
#endif
}

}  // namespace sluice
