// The parameters of the ops on sequences. Their operands are constants.

#pragma once

#include <span>

#include "core/ops/typed_node.h"

namespace sluice::ops {

// A sequence of what is kept before a place, what is inserted there, and what is kept after it.
struct Splice {
  std::span<const Tensor> before;
  Operands inserted;
  std::span<const Tensor> after;
};

// A result that is there already: an item of a sequence, or its length.
struct Lookup {
  Tensor found;
};

struct SplitToSequence {
  Operand data;
  int64_t axis = 0;
  Ints sizes;
  bool keeps_axis = true;  // Otherwise every size is 1.
};

// The items have been checked to fit.
struct ConcatFromSequence {
  std::span<const Tensor> items;
  Shape shape;
  int64_t axis = 0;
  bool new_axis = false;
};

// The body takes an item of each input that is a sequence, and the whole of any other.
struct SequenceMap {
  Subgraph body;
  Operands inputs;
  int64_t length = 0;
};

}  // namespace sluice::ops
