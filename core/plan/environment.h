// What all the plans of one session share.

#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/plan/report.h"
#include "core/registry/registry.h"
#include "core/registry/weight_cache.h"

namespace sluice {

struct Environment {
  const Registry* registry = nullptr;
  std::optional<std::string> onednn_off;  // Why the registry has no oneDNN kernels.
  Placement placement = Placement::kAuto;
  std::set<std::string> stock_only;  // Op types and node names.
  std::optional<int> inter_op;
  bool shapes_vary = false;  // Then a plan may serve only a few runs.
  bool fuse = true;          // Tests compare with the plan that fuses nothing.
  mutable WeightCache weights;
};

}  // namespace sluice
