// What selection.cc offers.

#pragma once

#include <vector>

#include "core/backend/backend.h"
#include "core/ops/standard/selections.h"

namespace sluice {

Estimate EstimateTopK(const ops::TopK& op);
Kernel MakeTopK(const ops::TopK& op, KernelBuilder& builder);

std::vector<Tensor> ComputeNonZero(const ops::NonZero& op, DynamicContext& context);
std::vector<Tensor> ComputeCompress(const ops::Compress& op, DynamicContext& context);
std::vector<Tensor> ComputeUnique(const ops::Unique& op, DynamicContext& context);
std::vector<Tensor> SuppressNonMaxima(const ops::NonMaxSuppression& op, DynamicContext& context);

}  // namespace sluice
