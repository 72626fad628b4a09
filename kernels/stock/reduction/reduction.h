// Kernels for reductions and running totals.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferReductions(Backend& backend);

}  // namespace sluice
