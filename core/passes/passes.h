// Rewrites that make a graph cheaper and change its results by rounding at most.

#pragma once

#include "core/plan/environment.h"
#include "core/plan/typed_graph.h"

namespace sluice {

// Once, when a model is loaded.

// Computes the nodes that depend on constants alone.
void FoldConstants(Graph& graph, const Environment& environment, Team& team);

// Moves a BatchNormalization into the weights of the Conv before it.
void FoldBatchNorm(Graph& graph, Team& team);

// Tells the cache which weights are read only to be packed.
void EntrustWeights(const Graph& graph, WeightCache& weights);

// For each set of input shapes.

// All of those below, in this order.
void Fuse(TypedGraph& graph, const Environment& environment);

// Find the single ops in what exporters write out as arithmetic.
void FuseLayerNorm(TypedGraph& graph, const Registry& registry);
void FuseGelu(TypedGraph& graph, const Registry& registry);

// Gives a convolution or matmul the bias, residual Add and Relu or Clip that follow it.
void FuseEpilogues(TypedGraph& graph);

// Joins chains of elementwise operations into single passes over memory.
void FuseElementwise(TypedGraph& graph);

// Make the operations of kernels/geometry/fused.h.
void FuseAttention(TypedGraph& graph, const Registry& registry);
void FuseBottlenecks(TypedGraph& graph, const Registry& registry);

}  // namespace sluice
