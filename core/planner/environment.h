// What all the plans of one session share.

#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/backend/backend.h"
#include "core/ops/registry.h"
#include "core/weights/weight_store.h"

namespace sluice {

class Steering;

// A back end, as one session has it.
struct Contender {
  const Backend* backend = nullptr;
  std::string absence;             // Why it offers nothing, if so. It follows the word "is".
  bool preferred = false;          // It gets every node that it can take, whatever the cost.
  CpuClass cpu = CpuClass::kAvx2;  // Whose rates it is priced by.
};

// What differs between the runs of a model. The more, the fewer runs a plan serves.
enum class Variety : uint8_t { kNone, kBatchSizes, kLengths };

struct Environment {
  const OpRegistry* ops = nullptr;

  // The first has a kernel for every op. It also folds constants and makes copies.
  std::vector<Contender> contenders;
  std::set<std::string, std::less<>> reserved_for_first;  // Op types and node names.

  Precision precision = Precision::kHigh;
  Steering* steering = nullptr;

  std::optional<int> inter_op;
  Variety variety = Variety::kNone;
  bool runs_once = false;  // Then the constants are the caller's, and nothing is kept.
  bool fuse = true;        // Tests compare with the plan that fuses nothing.
  mutable WeightStore weights;
};

}  // namespace sluice
