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

void Group(Regrouping& graph, Vertex last) {
  const auto* narrow = graph.As<ops::Conv>(last);
  if (!IsPointwise(narrow)) return;
  std::vector members = {graph.SourceFor(last, narrow->image), last};
  const auto* depthwise = graph.As<ops::Conv>(members[0]);
  if (!HasConstantWeights(depthwise) || !depthwise->is_depthwise() || depthwise->epilogue.residual)
    return;

  ops::DepthwiseBlock block = {.outputs = narrow->outputs,
                               .depthwise = *depthwise,
                               .narrow = *narrow,
                               .flops = depthwise->flops + narrow->flops};
  const Vertex first = graph.SourceFor(members[0], depthwise->image);
  if (const auto* widen = graph.As<ops::Conv>(first);
      IsPointwise(widen) && !widen->epilogue.residual) {
    block.widen = *widen;
    block.flops += widen->flops;
    members.insert(members.begin(), first);
  }
  Operands inputs = graph[members[0]].inputs;
  for (size_t i = 1; i < members.size(); ++i) {
    std::ranges::remove_copy(graph[members[i]].inputs, std::back_inserter(inputs),
                             graph.value(members[i - 1]));
  }
  graph.Group(members, {.origin = graph[last].origin,
                        .shown_as = "DepthwiseBlock",
                        .parameters = Parameters::Of(std::move(block)),
                        .inputs = std::move(inputs)});
}

}  // namespace

void MatchDepthwiseBlocks(const Outline& graph, std::vector<Match>& matches) {
  // How many convolutions in a row end at each vertex, with nothing but their epilogues between.
  std::vector<int> run(graph.computations());
  const auto run_into = [&](Vertex source) {
    return source < graph.computations() && graph.IsReadOnce(source) ? run[source] : 0;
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
