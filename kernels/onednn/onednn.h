// oneDNN's kernels. Defined by onednn.cc where the library is built, and by absent.cc elsewhere.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

// Runs oneDNN's code, so call it only with the switch on. Throws Error if the loaded library is not
// the build that this variant needs.
void OfferOneDnn(Backend& backend);

// As much of this CPU as oneDNN may use: ONEDNN_MAX_CPU_ISA caps that, and Linux may refuse AMX to
// the process. It too runs oneDNN's code.
CpuClass OneDnnCpuClass();

}  // namespace sluice
