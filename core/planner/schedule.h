// Orders the chosen computations, and finds the independent branches that are worth running side by
// side.

#pragma once

#include <optional>
#include <vector>

#include "core/planner/placement.h"

namespace sluice {

using Branch = std::vector<int>;  // Indices of choices, in order.

// A lone branch has the whole team. Several run side by side, on one thread each.
using Wave = std::vector<Branch>;

// `inter_op` is the most branches at once. Unset, they go side by side only where the estimates
// favour that, and a graph in which they never do keeps its order.
std::vector<Wave> Schedule(const TypedGraph& graph, std::span<const Choice> choices,
                           const Team& team, std::optional<int> inter_op);

}  // namespace sluice
