// Cuts each string into pieces, which lie along a new last axis.

#pragma once

#include "core/backend/backend.h"
#include "core/ops/text/text.h"

namespace sluice {

std::vector<Tensor> ComputeSplit(const ops::StringSplit& op, DynamicContext& context);
std::vector<Tensor> ComputeTokens(const ops::Tokenizer& op, DynamicContext& context);

}  // namespace sluice
