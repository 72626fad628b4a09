// Turns a user's ops into definitions and candidates like any other.

#pragma once

#include <span>

#include "core/backend/backend.h"
#include "core/ops/registry.h"
#include "core/session/custom_op.h"

namespace sluice {

// Each takes the place of a built-in op of its name. `onednn` is null if the switch is off.
// Throws Error.
void AddCustomOps(std::span<const CustomOp> custom, OpRegistry& ops, Backend& stock,
                  Backend* onednn);

}  // namespace sluice
