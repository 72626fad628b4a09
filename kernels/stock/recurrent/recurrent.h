// RNN, GRU and LSTM.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferRecurrent(Backend& backend);

}  // namespace sluice
