// Everything decided for one set of shapes, strides and threads: kernels, their order, and where
// each operand lies. A plan is immutable, so any number of threads may run it.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/backend/kernel.h"
#include "core/graph/graph.h"
#include "core/planner/report.h"
#include "core/threading/threads.h"

namespace sluice {

// The memory of one run. Reusing it makes a warm run allocate only its outputs.
struct Workspace {
  std::shared_ptr<std::byte> arena;
  int64_t arena_bytes = 0;
  std::vector<std::byte*> bases;
  std::vector<void*> operands;
};

// Where the caller wants an output.
struct Destination {
  const Tensor* buffer = nullptr;  // If null, in a new tensor.

  // The buffer starts with the input that the output extends. Otherwise it overlaps no input.
  bool holds_input = false;
};

struct RunContext {
  Team& team;
  Workspace& workspace;
  const RunLimits& limits;
  const Observer& observer;
};

struct Plan {
  // Bases are numbered: none, the arena, then the inputs, the outputs and the constants.
  static constexpr int kNoBase = 0;
  static constexpr int kArena = 1;
  static constexpr int kFirstInput = 2;

  struct Address {
    int base = kNoBase;
    int64_t offset = 0;
  };

  struct Step {
    Kernel kernel;
    size_t first_operand = 0;  // Its inputs, its outputs and its scratch follow in `operands`.
    size_t inputs = 0;
    size_t outputs = 0;
    const Node* origin = nullptr;  // For messages, if it has one. Only its executor runs a plan.
    std::string_view op;
  };

  // What an observer is told of a step.
  struct Explanation {
    NodeReport report;
    std::vector<Layout> outputs;
  };

  bool can_be_observed() const { return explanations.size() == steps.size(); }

  // Branch i has the steps from bounds[i] up to bounds[i + 1].
  struct Wave {
    std::vector<size_t> bounds;
  };

  // The buffers lie as those that it was made for. Throws Error.
  std::vector<Tensor> Run(std::span<const Tensor* const> inputs,
                          std::span<const Destination> destinations,
                          const RunContext& context) const;

  std::vector<Step> steps;
  std::vector<Explanation> explanations;  // For each step, or for none.
  std::vector<Wave> waves;
  std::vector<Address> operands;
  std::vector<Layout> outputs;
  std::vector<Tensor> constants;
  int branches_at_once = 1;
  int64_t arena_bytes = 0;
  int64_t own_bytes = 0;  // An estimate, without the weights that it shares.
};

}  // namespace sluice
