// Works out the element types that a file does not declare.

#pragma once

#include "core/graph/graph.h"
#include "core/ops/registry.h"

namespace sluice {

// Fills in each output's spec that lacks a type, in subgraphs too, unless the definitions cannot
// tell.
void InferOutputTypes(Graph& graph, const OpRegistry& ops);

}  // namespace sluice
