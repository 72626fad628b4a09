// Products with weights of 2, 4 or 8 bits that are quantised in blocks, and their packing.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferBlocks(Backend& backend);

}  // namespace sluice
