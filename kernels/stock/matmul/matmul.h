// Matrix products, and attention.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferMatMul(Backend& backend);
void OfferAttention(Backend& backend);

}  // namespace sluice
