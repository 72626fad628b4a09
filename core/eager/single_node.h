// The two ways in which an eager operation goes through the planner. Both throw Error, and return
// a contiguous tensor unless they say otherwise.

#pragma once

#include "core/eager/destination.h"
#include "core/eager/eager.h"
#include "core/graph/graph.h"

namespace sluice::eager {

// Keeps the plan for later calls with the same types, shapes and strides. Every operand is an input
// of that plan, so it holds nothing of their values. Writes to `options.output.into`, if that is
// set.
Tensor RunWithKeptPlan(const Node& node, Operands operands, const KernelOptions& options);

// For an op whose best kernels want constants: all operands but the first become those. Nothing is
// kept, since they may change before the next call.
Tensor RunOnce(const Node& node, Operands operands, const KernelOptions& options);

}  // namespace sluice::eager
