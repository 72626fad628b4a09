// Groups of work on 8-bit values, from DequantizeLinear to QuantizeLinear.

#include <algorithm>

#include "core/ops/standard/quantization.h"
#include "core/ops/standard/reductions.h"
#include "core/passes/followers.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

// That input of `vertex`, if it is that op and nothing else reads it.
Vertex Feeding(const Outline& graph, Vertex vertex, std::string_view op, size_t input = 0) {
  const Vertex source = graph.inputs(vertex)[input];
  return graph.Is(source, op) && graph.IsReadOnce(source) ? source : kNoVertex;
}

ops::QuantizedValues StoredValues(const Computation& dequantize) {
  return {dequantize.inputs[0], {dequantize.inputs[1], dequantize.inputs[2]}};
}

// `members` end with a QuantizeLinear, and start with `sources` DequantizeLinears.
void Group(Regrouping& graph, const std::vector<Vertex>& members, size_t sources,
           Parameters parameters) {
  const Operands& last = graph[members.back()].inputs;
  Operands inputs(last.begin() + 1, last.end());
  for (const Vertex source : std::span(members).first(sources))
    std::ranges::copy(graph[source].inputs, std::back_inserter(inputs));
  graph.Group(members, {.origin = graph[members[sources]].origin,
                        .parameters = std::move(parameters),
                        .inputs = std::move(inputs)});
}

// Two DequantizeLinears, Add, perhaps a clamp, and QuantizeLinear.
void GroupSum(Regrouping& graph, const std::vector<Vertex>& members) {
  if (!graph.AreSingle(members)) return;
  const Computation& last = graph[members.back()];
  const std::optional<ops::Quantization> result = ResultOf(last);
  if (!result) return;
  ops::QuantizedSum sum = {
      .outputs = last.parameters.outputs(),
      .addends = std::array{StoredValues(graph[members[0]]), StoredValues(graph[members[1]])},
      .result = *result};
  for (const auto& [values, quantization] : sum.addends) {
    if (values.shape() != sum.outputs[0].shape || values.dtype() != sum.outputs[0].dtype ||
        quantization.is_known_to_be_extreme())
      return;
  }
  if (members.size() == 5) {
    sum.clamp = ClampOf(graph[members[3]]);
    if (!sum.clamp) return;
  }
  Group(graph, members, 2, Parameters::Of(std::move(sum)));
}

// A pool whose window is the whole image, if that is what the mean is of.
std::optional<ops::Pool> AsPool(const ops::Reduce& mean) {
  const Shape& shape = mean.data.shape();
  if (shape.size() < 3 || mean.reduced[0] || mean.reduced[1]) return std::nullopt;
  ops::Pool pool = {.outputs = {{mean.data.dtype(), mean.kept_shape}}, .kind = PoolKind::kAverage};
  for (size_t axis = 2; axis < shape.size(); ++axis) {
    if (!mean.reduced[axis]) return std::nullopt;
    pool.window.axes.push_back({.input = shape[axis], .kernel = shape[axis]});
  }
  return pool;
}

void GroupAverage(Regrouping& graph, const std::vector<Vertex>& members) {
  if (!graph.AreSingle(members)) return;
  std::optional<ops::Pool> pool;
  if (const auto* given = graph.As<ops::Pool>(members[1])) pool = *given;
  if (const auto* mean = graph.As<ops::Reduce>(members[1])) pool = AsPool(*mean);
  const std::optional<ops::Quantization> result = ResultOf(graph[members[2]]);
  if (!pool || !result) return;
  const ops::QuantizedValues image = StoredValues(graph[members[0]]);
  if (image.quantization.is_known_to_be_extreme()) return;
  pool->image = image.values;
  Group(graph, members, 1,
        Parameters::Of(ops::QuantizedAverage{graph[members[2]].parameters.outputs(),
                                             *std::move(pool), image.quantization, *result}));
}

template <class Product>
void GroupDynamic(Regrouping& graph, Vertex quantize, Vertex last) {
  const auto* product = graph.As<ops::Quantized<Product>>(last);
  const auto* dynamic = graph.As<ops::DynamicQuantize>(quantize);
  if (product == nullptr || dynamic == nullptr) return;
  const auto& made = graph[quantize].outputs;
  Operands inputs = graph[last].inputs;
  if (inputs[0].id() != made[0] || product->left.scale.id() != made[1] ||
      product->left.zero_point.id() != made[2]) {
    return;
  }
  std::erase_if(inputs, [&](Operand input) { return std::ranges::count(made, input.id()) > 0; });
  inputs.push_back(dynamic->x);
  graph.Group({quantize, last}, {.op = graph[last].op,
                                 .origin = graph[last].origin,
                                 .parameters = Parameters::Of(ops::DynamicallyQuantized<Product>{
                                     product->outputs, dynamic->x, *product, product->flops}),
                                 .inputs = std::move(inputs)});
}

}  // namespace

void MatchQuantizedSums(const Outline& graph, std::vector<Match>& matches) {
  for (Vertex last = 0; last < graph.computations(); ++last) {
    if (!graph.Is(last, "QuantizeLinear")) continue;
    const Vertex clamp = std::max(Feeding(graph, last, "Relu"), Feeding(graph, last, "Clip"));
    const Vertex add = Feeding(graph, clamp != kNoVertex ? clamp : last, "Add");
    if (add == kNoVertex) continue;
    const auto [first, second] = std::minmax(
        {Feeding(graph, add, "DequantizeLinear", 0), Feeding(graph, add, "DequantizeLinear", 1)});
    if (first == kNoVertex) continue;
    std::vector members = {first, second, add, clamp, last};
    std::erase(members, kNoVertex);
    matches.emplace_back([members](Regrouping& typed) { GroupSum(typed, members); });
  }
}

void MatchQuantizedAverages(const Outline& graph, std::vector<Match>& matches) {
  for (Vertex last = 0; last < graph.computations(); ++last) {
    if (!graph.Is(last, "QuantizeLinear")) continue;
    const Vertex average =
        std::max(Feeding(graph, last, "AveragePool"), Feeding(graph, last, "ReduceMean"));
    if (average == kNoVertex) continue;
    const Vertex first = Feeding(graph, average, "DequantizeLinear");
    if (first == kNoVertex) continue;
    matches.emplace_back([=](Regrouping& typed) { GroupAverage(typed, {first, average, last}); });
  }
}

void MatchDynamicProducts(const Outline& graph, std::vector<Match>& matches) {
  for (Vertex product = 0; product < graph.computations(); ++product) {
    if (!graph.Is(product, "ScaledMatMul") && !graph.Is(product, "ScaledConv")) continue;
    const Outline::Vertices& inputs = graph.inputs(product);
    const Vertex quantize = graph.MakerOf(inputs[0]);
    const auto is_only_ours = [&](Vertex input) {
      return graph.MakerOf(input) == quantize && graph.IsReadOnce(input);
    };
    if (quantize == kNoVertex || !std::all_of(inputs.begin(), inputs.begin() + 3, is_only_ours))
      continue;
    matches.emplace_back([=](Regrouping& typed) {
      GroupDynamic<ops::MatMul>(typed, quantize, typed.HolderOf(product));
      GroupDynamic<ops::Conv>(typed, quantize, typed.HolderOf(product));
    });
  }
}

}  // namespace sluice
