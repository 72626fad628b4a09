// Matrix products.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferMatMul(Backend& backend);

}  // namespace sluice
