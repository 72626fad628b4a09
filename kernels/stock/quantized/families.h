// The families of 8-bit kernels, one to a file.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferQuantizedProducts(Backend& backend);
void OfferQuantizedWindows(Backend& backend);
void OfferQuantizedElementwise(Backend& backend);

}  // namespace sluice
