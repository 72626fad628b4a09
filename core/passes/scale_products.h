// Has a product read 8-bit operands and their scales, where the file dequantises the operands
// before it, or scales the sums after it.

#pragma once

#include "core/planner/environment.h"

namespace sluice {

void ScaleProducts(Graph& graph, const Environment& environment);

}  // namespace sluice
