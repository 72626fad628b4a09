// What is done to a model as it is loaded. It changes its results by rounding at most.

#pragma once

#include "core/planner/environment.h"

namespace sluice {

// A weight of int4 or uint4 reaches the nodes that only widen it as bytes, for which there are fast
// kernels. This casts it to its own type for any other use.
void AdmitNibbles(Graph& graph, const OpRegistry& ops);

// Has products read weights that a DequantizeLinear by blocks would widen. It comes before folding.
void KeepWeightsInBlocks(Graph& graph, const Environment& environment);

// Has the bodies of If, Loop and Scan pass on, without a copy, what they leave unchanged.
void PrepareBodies(Graph& graph, const OpRegistry& ops);

// Computes the nodes that depend on constants alone. It can spare those that turn stored weights
// into float32, for the two passes below to see.
void FoldConstants(Graph& graph, const Environment& environment, Team& team,
                   bool spares_widening = false);

// Has a part of a split tensor read from that tensor, and not from a sequence.
void BypassSequences(Graph& graph);

// Puts a Softmax or a LogSoftmax in the place of the arithmetic that spells it out.
void RecognizeSoftmax(Graph& graph, const OpRegistry& ops);

// Has work on dequantised values done on the 8-bit ones instead, where it can be.
void KeepQuantized(Graph& graph, const Environment& environment);

// Has float32 products and lookups read large weights as they are stored, and not widened.
void KeepWeightsCompact(Graph& graph, const Environment& environment);

// Moves a BatchNormalization into the weights of the Conv before it.
void FoldBatchNorm(Graph& graph, const Environment& environment, Team& team);

// Gives the graph's constants to the store.
void AdoptWeights(const Graph& graph, WeightStore& weights);

}  // namespace sluice
