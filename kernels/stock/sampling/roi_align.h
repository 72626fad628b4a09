// RoiAlign's kernel. It finds a bin's pixels once, for all channels.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferRoiAlign(Backend& backend);

}  // namespace sluice
