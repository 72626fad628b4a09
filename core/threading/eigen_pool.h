// Sluice's own pool, for when the host lends none.

#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/threading/threads.h"

namespace sluice {

absl::StatusOr<std::shared_ptr<HostPool>> StartEigenPool(int threads, const std::vector<int>& cpus);

}  // namespace sluice
