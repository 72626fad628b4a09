// FlexAttention: attention whose scores and weights pass through graphs of the model's own.

#include "core/ops/compose.h"
#include "core/ops/graph_writer.h"
#include "core/ops/standard/attend.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/heads.h"

namespace sluice {
namespace {

// An expansion is of the newest opset. The op came with this one, which differs little from that.
constexpr int kOldestOpsetOfModifiers = 26;

// Writes the nodes of `graph` into the expansion, where they are folded and fused like any others.
Operand Inline(const Graph& graph, Operand argument) {
  if (graph.captures > 0) Unsupported("a modifier that reads a value from outside it");
  Require(graph.inputs.size() == 1 && graph.outputs.size() == 1, "it has ", graph.inputs.size(),
          " inputs and ", graph.outputs.size(), " outputs: expected one of each");
  Operands values(graph.values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (graph.values[i].constant) values[i] = Constant(argument, *graph.values[i].constant);
  }
  values[graph.inputs[0]] = argument;
  for (const Node& node : graph.nodes) {
    if (node.opset < kOldestOpsetOfModifiers) Unsupported("a modifier of opset ", node.opset);
    if (node.captures > 0) Unsupported(node.op, " inside a modifier");
    Operands inputs;
    for (const ValueId input : node.inputs)
      inputs.push_back(input == kAbsent ? Operand() : values[input]);
    const int outputs = static_cast<int>(node.outputs.size());
    const Operands results = InContext(
        [&] { return Describe(node); },
        [&] { return argument.value().writer->Emit(node.op, inputs, node.attributes, outputs); });
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] == kAbsent) continue;
      if (i >= results.size() || !results[i]) Unsupported("output ", i, " of ", node.op);
      values[node.outputs[i]] = results[i];
    }
  }
  return values[graph.outputs[0]];
}

Operand Modified(const TypedNode& node, std::string_view modifier, Operand x) {
  if (!node.Has(modifier)) return x;
  const Operand y =
      InContext([&] { return modifier; }, [&] { return Inline(*node.Body(modifier).graph, x); });
  Require(y.dtype() == x.dtype() && y.shape() == x.shape(), modifier, " gives ", y.dtype(),
          Dims{y.shape()}, ": expected what it takes, ", x.dtype(), Dims{x.shape()});
  return y;
}

Operand FlexAttention(const TypedNode& node, Operand queries, Operand keys, Operand values) {
  for (const Operand x : {queries, keys, values}) {
    x.RequireRank(4);
    x.RequireTypeOf(queries);
  }
  const Attending attending = {
      .queries = queries,
      .keys = keys,
      .values = values,
      .scale = node.Has("scale") ? std::optional<double>(node.Float("scale")) : std::nullopt};
  const DType precision = node.Type("softmax_precision", queries.dtype(), kFloats);
  if (!node.Has("score_mod") && !node.Has("prob_mod") && precision == queries.dtype())
    return Attend(attending);

  const Operand scores =
      Modified(node, "score_mod", Cast(AttendInSteps(attending).scaled, precision));
  const Operand weights = Modified(node, "prob_mod", Apply("Softmax", {scores}, {{"axis", -1}}));

  // The heads that share their values become the rows of one matrix.
  const Shape& q = queries.shape();
  const Shape& v = values.shape();
  const Shape stacked = {q[0], v[1], GroupSize(q[1], v[1]) * q[2], v[2]};
  const Operand result = MatMul(Reshape(Cast(weights, values.dtype()), stacked), values);
  return Reshape(result, {q[0], q[1], q[2], v[3]});
}

}  // namespace

void DefineFlexAttention(OpRegistry& ops) {
  ops.Define("ai.onnx.preview.FlexAttention")
      .Input("Q", kFloats)
      .Input("K")
      .Input("V")
      .Output("Y")
      .Attribute("prob_mod", AttributeKind::kGraph)
      .Attribute("scale", AttributeKind::kFloat)
      .Attribute("score_mod", AttributeKind::kGraph)
      .Attribute("softmax_precision", AttributeKind::kInt)
      .Expand(FlexAttention)
      .InFloat32()
      .ComputedBy("MatMul");
}

}  // namespace sluice
