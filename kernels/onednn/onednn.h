// oneDNN's kernels. Defined by onednn.cc where the library is built, and by absent.cc elsewhere.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

// Runs oneDNN's code, so call it only with the switch on. Throws Error if the loaded library is not
// the build that this variant needs.
void OfferOneDnn(Backend& backend);

}  // namespace sluice
