// Kernels that pack codes of a few bits, or read them.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferPacking(Backend& backend);

}  // namespace sluice
