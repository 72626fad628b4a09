// The kernels that interpolate an image at places that the data chooses.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferSampling(Backend& backend);

}  // namespace sluice
