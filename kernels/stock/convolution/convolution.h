// Convolutions of any rank, their transposes, and the blocks that MobileNet is made of.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferConvolutions(Backend& backend);

}  // namespace sluice
