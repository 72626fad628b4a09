#include "core/passes/passes.h"

namespace sluice {

void EntrustWeights(const Graph& graph, WeightCache& weights) {
  std::vector<bool> only_packed(graph.values.size(), true);
  for (const ValueId output : graph.outputs) only_packed[output] = false;
  for (const Node& node : graph.nodes) {
    const bool packs = node.op == "Conv" || node.op == "ConvTranspose" || node.op == "Gemm" ||
                       node.op == "MatMul" || node.op == "MatMulInteger";
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != kAbsent && (!packs || i != 1)) only_packed[node.inputs[i]] = false;
    }
  }
  for (size_t value = 0; value < graph.values.size(); ++value) {
    const std::optional<Tensor>& constant = graph.values[value].constant;
    if (constant && only_packed[value]) weights.Entrust(*constant);
  }
}

}  // namespace sluice
