// What the eager operations share: where a result goes, and the threads that compute it.

#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "core/eager/eager.h"
#include "core/threading/team.h"

namespace sluice::eager {

// The supplied output, once checked; or a new one that lies as `preferred` or is contiguous.
Tensor Destination(const Output& output, Layout preferred);

// Calls `work` with as many of the budget's threads as `cost` is worth. Throws Error.
void Compute(const Cost& cost, absl::FunctionRef<void(Team&)> work);

}  // namespace sluice::eager
