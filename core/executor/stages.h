// Cuts a graph where a shape depends on data.
//
// A plan needs every shape in advance. Most graphs allow that and are one stage. Where a node
// reads the values of a computed tensor to find its shape, the stage ends before it, and those
// values become part of the next stage's cache key. A dynamic op, such as NonZero or Loop, is a
// stage by itself.

#pragma once

#include <span>
#include <vector>

#include "core/ops/registry.h"

namespace sluice {

struct Stage {
  std::span<const Node> nodes;
  bool dynamic = false;
  std::vector<ValueId> inputs;  // What it reads from outside, constants aside.
  std::vector<ValueId> keys;    // Those inputs whose values its plan depends on, set apart.
  std::vector<ValueId> outputs;
};

// The last stage is a planned one, and its outputs are the graph's.
std::vector<Stage> FindStages(const Graph& graph, const OpRegistry& ops);

}  // namespace sluice
