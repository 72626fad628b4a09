// Lets measurements overrule the estimates: those of a tuning file, or those that make one.

#pragma once

#include "core/planner/typed_graph.h"

namespace sluice {

class Steering {
 public:
  virtual ~Steering() = default;

  // Marks the offers of a computation and of its parts, before the planner chooses.
  virtual void Steer(Computation& computation) = 0;

  // May wrap the kernel of an offer that was chosen, or a copy that this needs.
  virtual Kernel Watch(Kernel kernel, const Computation& /*computation*/, const Offer& /*offer*/,
                       bool /*is_copy*/) {
    return kernel;
  }
};

}  // namespace sluice
