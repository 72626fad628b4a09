// Makes and reads sequences. They share their items, so only joining those copies data.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferSequences(Backend& backend);

}  // namespace sluice
