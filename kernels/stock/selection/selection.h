// Kernels that sort or filter.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferSelections(Backend& backend);

}  // namespace sluice
