// The parameters of If, Loop and Scan. Their operands are constants.

#pragma once

#include <vector>

#include "core/ops/typed_node.h"

namespace sluice::ops {

struct If {
  Subgraph branch;  // The one that the condition chose.
};

// The body takes the trip's number, the condition and the states. It gives the condition, the
// states, and then the values that are stacked.
struct Loop {
  Subgraph body;
  int64_t most_trips = 0;
  Operand condition;  // Left out, it starts as true.
  Operands states;
};

// The body takes the states and a slice of each input. It gives the states, and then the values
// that are stacked.
struct Scan {
  // How a tensor is cut into steps, or stacked from them.
  struct Order {
    int64_t axis = 0;  // That of an output may count from the end.
    bool reversed = false;
  };

  struct Sequence {
    Operand data;
    Order order;
  };

  Subgraph body;
  Operands states;
  std::vector<Sequence> inputs;
  std::vector<Order> stacks;  // For each output of the body after the states.
  int64_t steps = 0;

  // In opset 8, every operand has a batch axis in front, which the axes above do not count.
  bool batched = false;
};

}  // namespace sluice::ops
