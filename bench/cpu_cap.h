// Holds the stock kernels to a lesser class of CPU. ONEDNN_MAX_CPU_ISA does that for oneDNN.

#pragma once

#include <cstdlib>
#include <string_view>

#include "core/simd/isa.h"
#include "hwy/targets.h"

namespace sluice {

// Follows that variable, for the two values that harness.py sets. Call it before anything else.
inline void CapStockKernelsLikeOneDnn() {
  const char* given = std::getenv("ONEDNN_MAX_CPU_ISA");
  const std::string_view cap = given != nullptr ? given : "";
  if (cap == "AVX2") {
    hwy::DisableTargets(HWY_AVX2 - 1);  // Better targets have lower bits.
    CapExtensionsForTest(Extension::kNone);
  } else if (cap == "AVX512_CORE_VNNI") {
    CapExtensionsForTest(Extension::kVnni);
  }
}

}  // namespace sluice
