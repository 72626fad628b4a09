// MaxPool and AveragePool of any rank.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferPools(Backend& backend);

}  // namespace sluice
