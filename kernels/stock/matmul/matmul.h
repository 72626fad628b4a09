// Matrix products of floats and of integers, and attention.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferMatMul(Backend& backend);
void OfferIntegerMatMul(Backend& backend);
void OfferAttention(Backend& backend);

}  // namespace sluice
