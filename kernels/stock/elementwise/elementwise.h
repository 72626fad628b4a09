// The kernel of every formula, whether one op or a fused chain, and that of BitCast.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferElementwise(Backend& backend);

}  // namespace sluice
