// How fast the stock kernels are, on each class of CPU.

#pragma once

#include "core/backend/rates.h"

namespace sluice {

std::span<const Rate> StockRates(CpuClass cpu);

}  // namespace sluice
