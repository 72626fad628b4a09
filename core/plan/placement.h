// Chooses between a node's stock kernel and its oneDNN kernel, and says why.

#pragma once

#include "core/plan/environment.h"
#include "core/plan/typed_graph.h"

namespace sluice {

struct Placed {
  Kernel kernel;
  KernelBuilder::Needs needs;
  NodeReport report;
};

Placed Place(const Operation& operation, KernelBuilder builder, const Environment& environment);

Kernel MakeStockKernel(const OpRow& row, KernelBuilder& builder);

// Kernels never see a node whose outputs are all empty.
bool HasNothingToCompute(const Analysis& analysis);

}  // namespace sluice
