// Cuts a graph where a shape depends on data, or changes while those around it stay.
//
// A plan needs every shape in advance. Most graphs allow that and are one stage. Where a node
// reads the values of a computed tensor to find its shape, the stage ends before it, and those
// values become part of the next stage's cache key. A dynamic op, such as NonZero or Loop, is a
// stage by itself. So is what needs a new plan each time, which lets its neighbours keep theirs:
// attention over a growing cache, or a Slice by a loop's counter.

#pragma once

#include <span>
#include <vector>

#include "core/planner/environment.h"

namespace sluice {

enum class GraphRole : uint8_t {
  kModel,     // Its outputs are new tensors.
  kBranch,    // An output of a body may be one of its inputs.
  kLoopBody,  // Also, its own inputs differ in each call.
};

struct Stage {
  static constexpr int kPassedOn = -1;

  std::span<const Node> nodes;
  bool dynamic = false;         // It is one node, which is computed without a plan.
  std::vector<ValueId> inputs;  // What it reads from outside, constants aside.
  std::vector<ValueId> keys;    // Those inputs whose values its plan depends on, set apart.
  std::vector<ValueId> outputs;
  std::vector<int> delivers;  // For each of those, which output of the graph it is, or kPassedOn.

  // The first stage whose plans would be the same but for their names, as in each layer of a
  // decoder. It may be this one. twins.h finds it.
  size_t twin = 0;
};

// The last stage is a planned one. It delivers what the others do not, except for a body's outputs
// that need no copy, which no stage delivers.
std::vector<Stage> FindStages(const Graph& graph, GraphRole role, const Environment& environment);

}  // namespace sluice
