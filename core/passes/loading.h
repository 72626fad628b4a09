// What is done to a model as it is loaded. It changes its results by rounding at most.

#pragma once

#include "core/planner/environment.h"

namespace sluice {

// Has work on dequantised values done on the 8-bit ones instead, where it can be. It comes first,
// or quantised weights would be folded to floats.
void KeepQuantized(Graph& graph, const Environment& environment, Team& team);

// Computes the nodes that depend on constants alone, other than those of one op.
void FoldConstants(Graph& graph, const Environment& environment, Team& team,
                   std::string_view spared_op = "");

// Moves a BatchNormalization into the weights of the Conv before it.
void FoldBatchNorm(Graph& graph, const Environment& environment, Team& team);

// Gives the graph's constants to the store.
void AdoptWeights(const Graph& graph, WeightStore& weights);

}  // namespace sluice
