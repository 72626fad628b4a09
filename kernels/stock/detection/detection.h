// The kernels of DeformConv and MaxRoiPool.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferDetection(Backend& backend);

}  // namespace sluice
