// Kernels that only move elements: the gathers, the scatters and Concat.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferIndexing(Backend& backend);

}  // namespace sluice
