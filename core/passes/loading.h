// What is done to a model as it is loaded. It changes its results by rounding at most.

#pragma once

#include "core/planner/environment.h"

namespace sluice {

// Computes the nodes that depend on constants alone.
void FoldConstants(Graph& graph, const Environment& environment, Team& team);

// Moves a BatchNormalization into the weights of the Conv before it.
void FoldBatchNorm(Graph& graph, const Environment& environment, Team& team);

// Gives the graph's constants to the store.
void AdoptWeights(const Graph& graph, WeightStore& weights);

}  // namespace sluice
