#include <algorithm>

#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

bool VariesOnlyAlong(const Shape& operand, const Shape& result, int64_t axis) {
  const int64_t own_axis = axis - (std::ssize(result) - std::ssize(operand));
  return own_axis >= 0 && operand[own_axis] == result[axis] && Product(operand) == result[axis];
}

bool TakeAddend(Epilogue& epilogue, Operand addend, const Shape& result, int64_t bias_axis) {
  if (epilogue.residual) return false;
  if (!epilogue.bias && VariesOnlyAlong(addend.shape(), result, bias_axis)) {
    epilogue.bias = addend;
    return true;
  }
  if (addend.shape() == result) epilogue.residual = addend;
  return addend.shape() == result;
}

std::optional<Clamp> ClampOf(const Computation& follower) {
  if (follower.op == "Relu") return Clamp{.low = 0};
  std::vector<float> bounds;
  for (const Operand bound : std::span(follower.inputs).subspan(1)) {
    if (!bound.is_constant() || bound.size() != 1) return std::nullopt;
    bounds.push_back(static_cast<float>(bound.number()));
  }
  if (bounds.size() == 2 && bounds[0] <= bounds[1]) return Clamp{bounds[0], bounds[1]};
  return std::nullopt;
}

bool Adds(const Outline& graph, Vertex vertex) {
  return graph.Is(vertex, "Add") || graph.Is(vertex, "Sum");
}

// `side` is the place among the follower's inputs where it reads the product.
template <class Product>
void Extend(Regrouping& graph, Product product, int64_t bias_axis, Vertex follower, size_t side) {
  const Vertex producer = graph.outline().inputs(follower)[side];
  const auto& [dtype, shape] = product.outputs[0];
  if (Widened(dtype) != DType::kFloat32 || product.epilogue.clamp ||
      graph.value(follower).shape() != shape) {
    return;
  }
  Operands inputs = graph[producer].inputs;
  if (Adds(graph.outline(), follower)) {
    inputs.push_back(graph[follower].inputs[1 - side]);
    if (!TakeAddend(product.epilogue, inputs.back(), shape, bias_axis)) return;
  } else {
    product.epilogue.clamp = ClampOf(graph[follower]);
    if (!product.epilogue.clamp) return;
  }
  graph.Group({producer, follower}, {.op = graph[producer].op,
                                     .origin = graph[producer].origin,
                                     .parameters = Parameters::Of(std::move(product)),
                                     .inputs = std::move(inputs)});
}

void Extend(Regrouping& graph, Vertex follower, size_t side) {
  if (!graph.IsWhole(follower) || graph.IsGroup(follower)) return;
  const Vertex producer = graph.outline().inputs(follower)[side];
  if (const auto* conv = graph.As<ops::Conv>(producer))
    return Extend(graph, *conv, 1, follower, side);
  if (const auto* matmul = graph.As<ops::MatMul>(producer); matmul && matmul->b.rank() > 1)
    Extend(graph, *matmul, graph.value(producer).rank() - 1, follower, side);
}

}  // namespace

void MatchEpilogues(const Outline& graph, std::vector<Match>& matches) {
  std::vector<bool> open(graph.computations());  // It may end a product that has no clamp yet.
  for (Vertex vertex = 0; vertex < graph.computations(); ++vertex) {
    open[vertex] = graph.Is(vertex, "Conv") || graph.Is(vertex, "MatMul");
    const bool adds = Adds(graph, vertex);
    if (!adds && !graph.Is(vertex, "Relu") && !graph.Is(vertex, "Clip")) continue;
    for (size_t side = 0; side < (adds ? 2 : 1); ++side) {
      const Vertex source = graph.inputs(vertex)[side];
      if (source >= vertex || !open[source] || !graph.IsReadOnce(source)) continue;
      matches.emplace_back([=](Regrouping& typed) { Extend(typed, vertex, side); });
      open[vertex] = adds;
    }
  }
}

}  // namespace sluice
