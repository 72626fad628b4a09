// Decides which of a caller's buffers a plan may write while it still has inputs to read.

#pragma once

#include <span>
#include <vector>

#include "core/planner/plan.h"

namespace sluice {

// `buffers` and `extended` have a tensor or null for each output: where it should go, and the one
// of `inputs` that it extends. A buffer that overlaps anything else gets no destination.
std::vector<Destination> SafeDestinations(std::span<const Tensor* const> inputs,
                                          std::span<const Tensor* const> buffers,
                                          std::span<const Tensor* const> extended);

}  // namespace sluice
