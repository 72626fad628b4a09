#include "core/passes/loading.h"

namespace sluice {

void AdoptWeights(const Graph& graph, WeightStore& weights) {
  for (const Value& value : graph.values) {
    if (value.constant) weights.Adopt(*value.constant);
  }
  // Rules read attributes freely, and a function may hand one tensor to a Constant as well.
  for (const Node& node : graph.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      const auto* tensor = std::get_if<Tensor>(&attribute);
      if (tensor == nullptr) continue;
      weights.Adopt(*tensor);
      weights.KeepReadable(*tensor);
    }
  }
}

}  // namespace sluice
