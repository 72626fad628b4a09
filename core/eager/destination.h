// What the eager operations share: where a result goes, and the threads that compute it.

#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "core/eager/eager.h"
#include "core/threading/team.h"

namespace sluice::eager {

using Operands = std::span<const Tensor* const>;

// That of the supplied output, once checked; or `preferred`, unless it has to be contiguous.
Layout ResultLayout(const Output& output, Layout preferred);

// The supplied output, or else a new tensor that lies as ResultLayout() said.
Tensor Destination(const Output& output, const Layout& layout);

// Calls `work` with as many of the budget's threads as `cost` is worth. Throws Error.
void Compute(const Cost& cost, absl::FunctionRef<void(Team&)> work);

}  // namespace sluice::eager
