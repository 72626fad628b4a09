// Computes a node whose inputs are all constant, with its stock kernel.

#pragma once

#include <vector>

#include "core/registry/registry.h"

namespace sluice {

std::vector<Tensor> Evaluate(const OpRow& row, const Task& task, WeightCache& weights, Team& team);

}  // namespace sluice
