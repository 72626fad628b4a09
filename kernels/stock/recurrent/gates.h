// The elementwise part of a recurrent step, for one sequence, in one pass.

#pragma once

#include <cstddef>
#include <cstdint>

#include "core/ops/standard/recurrent.h"

namespace sluice {

// Dense rows of the layer's type. The first two have each gate in turn, with its bias.
struct GateRows {
  const std::byte* projected;  // The products of the input.
  std::byte* recalled;         // The products of the hidden state.
  std::byte* h;
  std::byte* c;
  const std::byte* peepholes;  // May be null.
  int64_t hidden;
};

struct GateLoops {
  // Moves the states on by a step.
  void (*advance)(const ops::Cell&, const GateRows&);

  // For kGru, whose candidate needs a product of the state once that is reset. Puts that state in
  // place of the reset gate's products.
  void (*reset)(const ops::Cell&, const GateRows&);
};

// For float32 or float64.
GateLoops FindGateLoops(DType dtype);

}  // namespace sluice
