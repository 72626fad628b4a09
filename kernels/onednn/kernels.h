// The families of oneDNN's kernels.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferOneDnnProducts(Backend& backend);
void OfferOneDnnQuantized(Backend& backend);
void OfferOneDnnGuarded(Backend& backend);
void OfferOneDnnRecurrent(Backend& backend);

}  // namespace sluice
