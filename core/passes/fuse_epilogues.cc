#include <algorithm>

#include "core/ops/elementwise.h"
#include "core/ops/standard/quantization.h"
#include "core/passes/followers.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

// Any other function is likelier to start a chain, which is one pass as it is.
bool IsActivation(std::string_view function) {
  return function == "Gelu" || function == "GeluTanh" || function == "Swish" ||
         function == "HardSwish";
}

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

// Each returns whether the product now does the follower's work too, and adds to its `inputs`.
// `side` is the place among the follower's inputs where it reads the product.
bool Take(Epilogue& epilogue, int64_t bias_axis, const Computation& follower, size_t side,
          Operands& inputs) {
  if (epilogue.clamp || follower.op == "QuantizeLinear") return false;
  if (follower.op == "Relu" || follower.op == "Clip") {
    epilogue.clamp = ClampOf(follower);
    return epilogue.clamp.has_value();
  }
  inputs.push_back(follower.inputs[1 - side]);
  return TakeAddend(epilogue, inputs.back(), follower.inputs[side].shape(), bias_axis);
}

bool Take(ops::Conv& conv, const Computation& follower, size_t side, Operands& inputs) {
  return Take(conv.epilogue, 1, follower, side, inputs);
}

bool Take(ops::MatMul& matmul, const Computation& follower, size_t side, Operands& inputs) {
  return matmul.b.rank() > 1 &&
         Take(matmul.epilogue, std::ssize(matmul.outputs[0].shape) - 1, follower, side, inputs);
}

template <class Product>
bool Take(ops::Quantized<Product>& quantized, const Computation& follower, size_t side,
          Operands& inputs) {
  if (follower.op != "QuantizeLinear") return Take(quantized.product, follower, side, inputs);
  const std::optional<ops::Quantization> result = ResultOf(follower);
  if (!result) return false;
  quantized.result = *result;
  quantized.outputs = follower.parameters.outputs();
  inputs.insert(inputs.end(), {result->scale, result->zero_point});
  return true;
}

template <class Product>
void ExtendIfA(Regrouping& graph, Vertex producer, Vertex follower, size_t side) {
  const auto* found = graph.As<Product>(producer);
  if (found == nullptr) return;
  Product product = *found;
  Operands inputs = graph[producer].inputs;
  if (!Take(product, graph[follower], side, inputs)) return;
  graph.Group({producer, follower}, {.op = graph[producer].op,
                                     .origin = graph[producer].origin,
                                     .parameters = Parameters::Of(std::move(product)),
                                     .inputs = std::move(inputs)});
}

void Extend(Regrouping& graph, Vertex follower, size_t side) {
  const Vertex producer = graph.outline().inputs(follower)[side];
  if (!graph.IsSingle(follower) || Widened(graph.value(producer).dtype()) != DType::kFloat32 ||
      graph.value(follower).shape() != graph.value(producer).shape()) {
    return;
  }
  ExtendIfA<ops::Conv>(graph, producer, follower, side);
  ExtendIfA<ops::MatMul>(graph, producer, follower, side);
  ExtendIfA<ops::QuantizedConv>(graph, producer, follower, side);
  ExtendIfA<ops::QuantizedMatMul>(graph, producer, follower, side);
}

// A pattern before this one may have made its readers one function.
template <class Product>
void ActivateIfA(Regrouping& graph, Vertex producer) {
  const auto* found = graph.As<Product>(producer);
  if (found == nullptr || found->epilogue.residual || found->epilogue.clamp) return;
  const Vertex reader = graph.SoleReader(producer);
  const auto* follower = graph.As<Elementwise>(reader);
  if (follower == nullptr || !IsActivation(follower->formula.sole_function())) return;
  Product product = *found;
  product.epilogue.activation = follower->formula.terms().back().function;
  graph.Group({producer, reader}, {.op = graph[producer].op,
                                   .origin = graph[producer].origin,
                                   .parameters = Parameters::Of(std::move(product)),
                                   .inputs = graph[producer].inputs});
}

void Activate(Regrouping& graph, Vertex producer) {
  ActivateIfA<ops::Conv>(graph, producer);
  ActivateIfA<ops::MatMul>(graph, producer);
}

bool IsProduct(const Outline& graph, Vertex vertex) {
  return std::ranges::any_of(
      std::array{"Conv", "MatMul", "CompactConv", "CompactMatMul", "ScaledConv", "ScaledMatMul"},
      [&](std::string_view op) { return graph.Is(vertex, op); });
}

}  // namespace

void MatchEpilogues(const Outline& graph, std::vector<Match>& matches) {
  std::vector<bool> open(graph.computations());  // It may end a product that can take more.
  for (Vertex vertex = 0; vertex < graph.computations(); ++vertex) {
    const auto is = [&](std::string_view op) { return graph.Is(vertex, op); };
    open[vertex] = IsProduct(graph, vertex);
    const bool adds = is("Add") || is("Sum");
    if (!adds && !is("Relu") && !is("Clip") && !is("QuantizeLinear")) continue;
    for (size_t side = 0; side < (adds ? 2 : 1); ++side) {
      const Vertex source = graph.inputs(vertex)[side];
      if (source >= vertex || !open[source] || !graph.IsReadOnce(source)) continue;
      matches.emplace_back([=](Regrouping& typed) { Extend(typed, vertex, side); });
      open[vertex] = !is("QuantizeLinear");
    }
  }
  const auto is_formula = [&](Vertex vertex) { return graph.IsFormula(vertex); };
  for (Vertex vertex = 0; vertex < graph.computations(); ++vertex) {
    if (open[vertex] && graph.dtype(vertex) == DType::kFloat32 &&
        std::ranges::all_of(graph.readers(vertex), is_formula)) {
      matches.emplace_back([vertex](Regrouping& typed) { Activate(typed, vertex); });
    }
  }
}

}  // namespace sluice
