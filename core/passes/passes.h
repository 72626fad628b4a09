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

// For each set of input shapes.

// Gives a convolution or matmul the bias, residual Add and Relu or Clip that follow it.
void FuseEpilogues(TypedGraph& graph);

// Joins chains of elementwise operations into single passes over memory.
void FuseElementwise(TypedGraph& graph);

}  // namespace sluice
