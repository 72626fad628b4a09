// The kernels that draw random numbers.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferRandom(Backend& backend);

}  // namespace sluice
