// GridSample's kernel. It finds a point's pixels once, for all channels.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferGridSample(Backend& backend);

}  // namespace sluice
