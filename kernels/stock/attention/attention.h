// The one attention kernel, for every op and pattern that spells it.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferAttention(Backend& backend);

}  // namespace sluice
