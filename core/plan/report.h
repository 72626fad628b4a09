// How nodes are given to kernels, and what a run can tell about it.

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/tensor/tensor.h"

namespace sluice {

enum class Placement : uint8_t {
  kAuto,    // The kernel expected to be fastest, by a fixed rule.
  kOneDnn,  // oneDNN wherever it supports the node, provided that the switch is on.
};

// One step of a plan. A node that became a view or a constant has none.
struct NodeReport {
  std::string name;
  std::string op;                  // "Copy" for a change of layout.
  std::vector<std::string> fused;  // The other nodes that this step computes.
  std::string backend;             // "stock" or "onednn".
  std::string kernel;
  std::string reason;
  double flops = 0;  // Of a convolution or matmul.
  int64_t output_bytes = 0;
};

struct NodeEvent {
  const NodeReport& node;
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
  std::span<const Tensor> outputs;  // Valid during the call only.
};

// Called after each step, by the thread that led it, and never twice at once within a run.
using Observer = std::function<void(const NodeEvent&)>;

struct CacheStats {
  int64_t hits = 0;
  int64_t misses = 0;
  int64_t evictions = 0;
  int64_t plan_bytes = 0;
  int64_t packed_weight_bytes = 0;
  int64_t workspace_bytes = 0;
};

}  // namespace sluice
