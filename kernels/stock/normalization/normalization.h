// Softmax and LayerNormalization in float32.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferNormalizations(Backend& backend);

}  // namespace sluice
