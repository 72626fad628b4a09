// The kernel of DFT and STFT.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferFourier(Backend& backend);

}  // namespace sluice
