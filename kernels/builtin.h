// The registry of the ops that Sluice ships.

#pragma once

#include "core/registry/registry.h"

namespace sluice {

// Without `onednn` it has no oneDNN kernel, and no oneDNN code has run to make it.
// Throws Error if the loaded oneDNN is not the build that this variant needs.
const Registry& BuiltinRegistry(bool onednn);

}  // namespace sluice
