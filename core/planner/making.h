// Makes the kernel of a computation from the best candidate that can be made.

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

  std::vector<const Offer*> ranked;
  std::vector<std::string> refusals;  // Why each of the first of those could not be made.

  // Set if no candidate could be made.
  std::exception_ptr failure;
};

// As in KernelBuilder::Site.
struct Surroundings {
  std::function<KernelBuilder::Location(const TypedValue&)> locate;
  const Layout* destination = nullptr;
  bool wants_narrow = false;
};

// Tries the offers in the order given.
Made MakeKernel(const Computation& computation, std::vector<const Offer*> offers,
                const Surroundings& surroundings, const Environment& environment, Team& team);

}  // namespace sluice
