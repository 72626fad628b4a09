// What a group may take in from the computations that follow its work.

#pragma once

#include <optional>

#include "core/ops/standard/quantization.h"
#include "core/planner/typed_graph.h"

namespace sluice {

// Of a Relu, or of a Clip with constant bounds.
std::optional<Clamp> ClampOf(const Computation& follower);

// Of a QuantizeLinear whose scale a kernel may invert: a moderate constant.
std::optional<ops::Quantization> ResultOf(const Computation& quantize);

}  // namespace sluice
