#include "swish.h"

#include <cmath>

namespace app {
namespace {

using sluice::CustomNode;

absl::StatusOr<std::vector<CustomNode::Type>> Infer(const CustomNode& node) {
  if (node.inputs.size() != 1 || node.inputs[0].dtype != sluice::DType::kFloat32) {
    return absl::InvalidArgumentError("expected one input, of float32");
  }
  if (node.attributes.contains("beta") &&
      !std::holds_alternative<float>(node.attributes.at("beta"))) {
    return absl::InvalidArgumentError("expected beta to be a float");
  }
  return node.inputs;
}

absl::StatusOr<sluice::CustomKernel> MakeStock(const CustomNode& node, sluice::Team& /*team*/) {
  return [swish = Swish(node)](const sluice::CustomCall& call) {
    const auto* x = static_cast<const float*>(call.inputs[0]);
    auto* y = static_cast<float*>(call.outputs[0]);
    call.team.ParallelFor(swish.count, {.cycles = 20, .bytes = 8}, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) y[i] = x[i] / (1 + std::exp(-swish.beta * x[i]));
    });
    return absl::OkStatus();
  };
}

}  // namespace

sluice::CustomOp SwishOp() {
  return {.domain = "com.example",
          .name = "Swish",
          .infer = Infer,
          .stock = MakeStock,
          .onednn = OneDnnSwish()};
}

}  // namespace app
