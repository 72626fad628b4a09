// Each family of kernels is one file, with its offers at the end.

#pragma once

#include "core/backend/backend.h"

namespace sluice::ml {

void OfferEncoders(Backend& backend);
void OfferPredictors(Backend& backend);
void OfferTrees(Backend& backend);

}  // namespace sluice::ml
