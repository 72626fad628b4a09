// The ops that a build can leave out: ONNX Runtime's own, and those for classical models and text.

#pragma once

#include <string_view>

#include "core/backend/backend.h"
#include "core/ops/registry.h"

namespace sluice {

// These add the sets that this build has.
void DefineOpSets(OpRegistry& ops);
void OfferOpSets(Backend& stock);

// Empty unless the op belongs to a set that this build lacks.
std::string_view FlagThatBringsBack(std::string_view op);

}  // namespace sluice
