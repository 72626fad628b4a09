// Finds the stages whose plans would be the same but for the names of their nodes.

#pragma once

#include "core/executor/stages.h"
#include "core/weights/weight_store.h"

namespace sluice {

// Sets each stage's `twin`.
void FindTwins(std::span<Stage> stages, const Graph& graph, WeightStore& weights);

}  // namespace sluice
