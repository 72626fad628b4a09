#include <algorithm>

#include "core/passes/matcher.h"
#include "core/passes/passes.h"
#include "kernels/geometry/fused.h"

namespace sluice {
namespace {

// A smaller image stays in the second-level cache as it is, and shorter lines make poor matrices.
constexpr int64_t kLeastWideBytes = 256 << 10;
constexpr int64_t kLeastWidth = 24;

const Convolution* FloatConvolution(const Matcher& graph, const Operation* conv) {
  if (conv == nullptr || conv->row->name != "Conv" || !conv->analysis.epilogue ||
      !graph.IsConstant(conv->inputs[1]) || Product(graph.shape(conv->inputs[1])) == 0) {
    return nullptr;
  }
  return std::any_cast<Convolution>(&conv->analysis.parameters);
}

bool IsPointwise(const Matcher& graph, const Operation* operation) {
  const Convolution* conv = FloatConvolution(graph, operation);
  return conv != nullptr && conv->groups == 1 &&
         std::ranges::all_of(conv->window.axes, [](const WindowAxis& axis) {
           return axis.kernel == 1 && axis.stride == 1 && axis.padded() == axis.input;
         });
}

std::optional<Clamp> ClampOf(const Operation& conv) {
  return conv.analysis.epilogue.value_or(Epilogue()).clamp;
}

void TryToFuse(Matcher& graph, Operation& narrow, const OpRow& row) {
  if (!IsPointwise(graph, &narrow)) return;
  const Operation* depthwise = graph.SoleProducer(narrow.inputs[0]);
  const Convolution* conv = FloatConvolution(graph, depthwise);
  if (conv == nullptr || depthwise->Has(Epilogue::kResidual)) return;
  const Shape& wide = graph.shape(depthwise->inputs[0]);
  if (conv->groups != wide[1] || graph.shape(narrow.inputs[0])[1] != wide[1] ||
      !IsPlain3x3(conv->window, wide[1]) || Product(wide) * 4 < kLeastWideBytes ||
      wide[3] < kLeastWidth) {
    return;
  }

  Bottleneck block = {.window = conv->window, .depthwise_clamp = ClampOf(*depthwise)};
  Analysis analysis = narrow.analysis;
  std::vector<ValueId> inputs = narrow.inputs;
  inputs.resize(Bottleneck::kDepthwiseWeights, kAbsent);
  const auto prepend = [&](const Operation& layer) {
    inputs[Bottleneck::kImage] = layer.inputs[0];
    inputs.insert(
        inputs.end(),
        {layer.inputs[1], layer.Has(Epilogue::kBias) ? layer.inputs[Epilogue::kBias] : kAbsent});
    analysis.cost = analysis.cost + layer.analysis.cost;
    analysis.flops += layer.analysis.flops;
  };
  prepend(*depthwise);
  if (const Operation* widen = graph.SoleProducer(depthwise->inputs[0]);
      IsPointwise(graph, widen) && !widen->Has(Epilogue::kResidual)) {
    prepend(*widen);
    block.widen_clamp = ClampOf(*widen);
  }
  analysis.parameters = std::move(block);
  graph.Replace(narrow, row, std::move(inputs), std::move(analysis));
}

}  // namespace

void FuseBottlenecks(TypedGraph& graph, const Registry& registry) {
  Matcher matcher(graph);
  for (Operation& last : graph.operations)
    TryToFuse(matcher, last, registry.Fused(Bottleneck::kName));
  graph.RemoveUnused();
}

}  // namespace sluice
