// The kernel that draws random numbers.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferRandom(Backend& backend);

}  // namespace sluice
