// Compares strings, and turns numbers into strings and back.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferStrings(Backend& backend);

}  // namespace sluice
