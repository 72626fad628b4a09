// The kernels of the ops that read text.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferText(Backend& backend);

}  // namespace sluice
