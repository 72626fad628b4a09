// What a run can tell about its kernels.

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/tensor/tensor.h"

namespace sluice {

// A kernel that was offered for a step, or another way of grouping its nodes.
struct CandidateReport {
  std::string backend;  // Separate steps may be on several: "onednn+stock".
  std::string kernel;
  std::optional<double> cost;  // The microseconds expected, unless it declined.
  std::string declined;        // Why, if so.
};

// One step of a plan. A node that became a view or a constant has none.
struct NodeReport {
  std::string name;
  std::string op;                  // "Copy" for a change of layout.
  std::vector<std::string> fused;  // The other nodes that this step computes.
  std::string backend;
  std::string kernel;
  std::string reason;
  double flops = 0;  // Of a convolution or matmul.
  int64_t output_bytes = 0;
  std::string precision;                    // The type that it computes in.
  std::vector<CandidateReport> candidates;  // The one that runs is first.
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
  double planning_ms = 0;  // In all, with the packing of weights.
};

}  // namespace sluice
