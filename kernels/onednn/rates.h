// How fast oneDNN's kernels are, on each class of CPU.

#pragma once

#include "core/backend/rates.h"

namespace sluice {

std::span<const Rate> OneDnnRates(CpuClass cpu);

}  // namespace sluice
