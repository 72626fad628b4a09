// A place between two pieces of long work, such as nodes, where it may end or pause.

#pragma once

#include "absl/status/status.h"

namespace sluice {

// Fails once the work that this thread leads has passed its limits. Otherwise it may lend the
// work's threads to a much shorter request and wait for them, so call it with no lock held.
absl::Status Checkpoint();

}  // namespace sluice
