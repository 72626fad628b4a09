// Kernels that run the bodies of If, Loop and Scan.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferControlFlow(Backend& backend);

}  // namespace sluice
