// The makers that indexing.cc offers.

#pragma once

#include "core/backend/kernel_builder.h"
#include "core/ops/standard/assembly.h"
#include "core/ops/standard/indexing.h"

namespace sluice {

Kernel MakeCacheUpdate(const ops::CacheUpdate& op, KernelBuilder& builder);
Kernel MakeConcat(const ops::Concat& op, KernelBuilder& builder);
Kernel MakeGather(const ops::Gather& op, KernelBuilder& builder);
Kernel MakeGatherElements(const ops::GatherElements& op, KernelBuilder& builder);
Kernel MakeGatherNd(const ops::GatherNd& op, KernelBuilder& builder);
Kernel MakeScatterElements(const ops::ScatterElements& op, KernelBuilder& builder);
Kernel MakeScatterNd(const ops::ScatterNd& op, KernelBuilder& builder);

}  // namespace sluice
