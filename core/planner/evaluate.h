// Computes at once a node whose inputs are all constant.

#pragma once

#include <vector>

#include "core/planner/typed_graph.h"

namespace sluice {

std::vector<Tensor> Evaluate(const Computation& computation, const Environment& environment,
                             Team& team);

}  // namespace sluice
