// Finds the float32 values that are better stored as bfloat16.

#pragma once

#include <span>
#include <vector>

#include "core/planner/placement.h"

namespace sluice {

// For each value, whether a product would round it anyway, and no other kind of kernel reads it.
// So a mask, a position or a sum on its way to a softmax keeps all its digits.
std::vector<bool> FindNarrowValues(const TypedGraph& graph, std::span<const Choice> choices);

}  // namespace sluice
