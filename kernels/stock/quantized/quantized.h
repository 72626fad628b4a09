// Kernels for 8-bit operands. Their sums are exact on every CPU.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferQuantized(Backend& backend);

}  // namespace sluice
