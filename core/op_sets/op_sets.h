// The ops that a build can leave out: ONNX Runtime's own, and those for classical models and text.

#pragma once

#include <optional>
#include <string_view>

#include "core/backend/backend.h"
#include "core/ops/registry.h"

namespace sluice {

// These add the sets that this build has.
void DefineOpSets(OpRegistry& ops);
void OfferOpSets(Backend& stock);

struct OpSetOption {
  std::string_view flag;  // That puts it in a build.
  bool is_built = false;
};

// By the op's name, so also in a build that lacks it. Unset for one that belongs to no set.
std::optional<OpSetOption> OpSetOf(std::string_view op);

}  // namespace sluice
