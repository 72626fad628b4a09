// Exporters repeat the same arithmetic on shapes in every layer. This lets a specializer fold each
// piece of it once.

#pragma once

#include <memory_resource>
#include <string>
#include <unordered_map>

#include "absl/functional/function_ref.h"
#include "core/graph/fingerprint.h"
#include "core/ops/definition.h"

namespace sluice {

class FoldMemo {
 public:
  // An input of a node, without making a typed value of it.
  struct Known {
    DType dtype;
    const Shape& shape;
    const std::optional<Tensor>& constant;
  };

  FoldMemo(WeightStore& weights, std::pmr::memory_resource& memory)
      : weights_(weights), results_(&memory) {}

  // The result of an earlier node that must equal this one's; left out until the caller sets it.
  // Null unless the node has one output, which follows from shapes and small constants alone.
  Operand* Find(const Node& node, const OpDefinition& op,
                absl::FunctionRef<Known(ValueId)> input_of);

 private:
  WeightStore& weights_;
  Fingerprint key_;
  std::pmr::unordered_map<std::string, Operand> results_;
};

}  // namespace sluice
