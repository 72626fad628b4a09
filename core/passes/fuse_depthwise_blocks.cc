#include <algorithm>

#include "core/ops/standard/groups.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

bool HasConstantWeights(const ops::Conv* conv) {
  return conv != nullptr && conv->weights.is_constant() && conv->weights.size() > 0;
}

bool IsPointwise(const ops::Conv* conv) {
  return HasConstantWeights(conv) && conv->groups == 1 &&
         std::ranges::all_of(conv->window.axes, [](const WindowAxis& axis) {
           return axis.kernel == 1 && axis.stride == 1 && axis.padded() == axis.input;
         });
}

bool IsPlainDepthwise(const ops::Conv* conv) {
  return HasConstantWeights(conv) && conv->is_depthwise() && !conv->epilogue.residual;
}

// The block that `conv` ends, if it follows `source`.
std::optional<ops::DepthwiseBlock> BlockOf(const Regrouping& graph, Vertex source,
                                           const ops::Conv& conv) {
  const auto* before = graph.As<ops::Conv>(source);
  if (IsPlainDepthwise(&conv)) {
    if (!IsPointwise(before) || before->epilogue.residual) return std::nullopt;
    return ops::DepthwiseBlock{.widen = *before, .depthwise = conv};
  }
  if (!IsPointwise(&conv)) return std::nullopt;
  if (IsPlainDepthwise(before)) return ops::DepthwiseBlock{.depthwise = *before, .narrow = conv};
  const auto* begun = graph.As<ops::DepthwiseBlock>(source);
  if (begun == nullptr || begun->narrow) return std::nullopt;
  return ops::DepthwiseBlock{.widen = begun->widen, .depthwise = begun->depthwise, .narrow = conv};
}

void Group(Regrouping& graph, Vertex last) {
  const auto* conv = graph.As<ops::Conv>(last);
  if (conv == nullptr) return;
  const Vertex source = graph.SourceFor(last, conv->image);
  std::optional<ops::DepthwiseBlock> block = BlockOf(graph, source, *conv);
  if (!block) return;
  block->outputs = conv->outputs;
  block->flops = graph[source].parameters.flops() + conv->flops;
  Operands inputs = graph[source].inputs;
  std::ranges::remove_copy(graph[last].inputs, std::back_inserter(inputs), conv->image);
  graph.Group({source, last}, {.origin = graph[last].origin,
                               .shown_as = "DepthwiseBlock",
                               .parameters = Parameters::Of(*std::move(block)),
                               .inputs = std::move(inputs)});
}

}  // namespace

void MatchDepthwiseBlocks(const Outline& graph, std::vector<Match>& matches) {
  // How many convolutions in a row end at each vertex, with nothing but their epilogues between.
  std::vector<int> run(graph.computations());
  const auto run_into = [&](Vertex source) {
    return source < graph.computations() ? run[source] : 0;
  };
  for (Vertex vertex = 0; vertex < graph.computations(); ++vertex) {
    if (graph.Is(vertex, "Conv")) {
      run[vertex] = 1 + run_into(graph.inputs(vertex)[0]);
    } else if (graph.IsFormula(vertex)) {
      for (const Vertex input : graph.inputs(vertex))
        run[vertex] = std::max(run[vertex], run_into(input));
    }
    if (run[vertex] >= 2)
      matches.emplace_back([vertex](Regrouping& typed) { Group(typed, vertex); });
  }
}

}  // namespace sluice
