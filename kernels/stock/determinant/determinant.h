// The kernel of Det.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferDeterminant(Backend& backend);

}  // namespace sluice
