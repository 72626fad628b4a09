// Rewrites of a model as it is loaded, which change its results by rounding at most.

#pragma once

#include "core/planner/environment.h"

namespace sluice {

// Computes the nodes that depend on constants alone.
void FoldConstants(Graph& graph, const Environment& environment, Team& team);

// Moves a BatchNormalization into the weights of the Conv before it.
void FoldBatchNorm(Graph& graph, const Environment& environment, Team& team);

}  // namespace sluice
