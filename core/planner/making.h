// Makes the kernel of a computation from the best candidate that can be made, and says why.

#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "core/planner/placement.h"

namespace sluice {

struct Made {
  Kernel kernel;
  KernelBuilder::Needs needs;
  const Offer* offer = nullptr;

  // Of a failure, it has the candidates alone.
  NodeReport report;

  // Set if no candidate could be made.
  std::exception_ptr failure;
};

using Locate = std::function<KernelBuilder::Location(const TypedValue&)>;

// Tries the offers in the order given. `wants_narrow` is as in KernelBuilder::Site.
Made MakeKernel(const Computation& computation, std::span<const Offer* const> ranked,
                const Locate& locate, bool wants_narrow, const Environment& environment,
                Team& team);

}  // namespace sluice
