// Turns a typed graph into a plan: places each node, adds the copies that kernels demand, packs
// weights and lays out memory.

#pragma once

#include <span>

#include "core/planner/environment.h"
#include "core/planner/plan.h"
#include "core/planner/typed_graph.h"

namespace sluice {

// The plan is for teams as wide as `team`. `destinations` has one for each output, or none at all.
// An output that has no buffer is contiguous. Only a plan that `explains` can be observed. Throws
// Error.
Plan Lower(const TypedGraph& graph, std::span<const Layout> inputs,
           std::span<const Destination> destinations, const Environment& environment, Team& team,
           bool explains);

}  // namespace sluice
