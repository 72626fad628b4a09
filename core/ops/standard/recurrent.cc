// RNN, GRU and LSTM.

#include "core/ops/standard/recurrent.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

using ops::Cell;
using ops::GateFunction;

struct KnownFunction {
  std::string_view name;
  GateFunction::Kind kind;
  std::optional<float> alpha;
  std::optional<float> beta;
};

constexpr auto kKnownFunctions =
    std::to_array<KnownFunction>({{"Sigmoid", GateFunction::kSigmoid},
                                  {"Tanh", GateFunction::kTanh},
                                  {"Relu", GateFunction::kRelu},
                                  {"Softsign", GateFunction::kSoftsign},
                                  {"Softplus", GateFunction::kSoftplus},
                                  {"Elu", GateFunction::kElu, 1.0F},
                                  {"LeakyRelu", GateFunction::kLeakyRelu, 0.01F},
                                  {"ThresholdedRelu", GateFunction::kThresholdedRelu, 1.0F},
                                  {"HardSigmoid", GateFunction::kHardSigmoid, 0.2F, 0.5F},
                                  {"Affine", GateFunction::kAffine, 1.0F, 0.0F},
                                  {"ScaledTanh", GateFunction::kScaledTanh, 1.0F, 1.0F}});

// Each function takes as many of the alphas and betas as it needs.
std::vector<GateFunction> ParseFunctions(const TypedNode& node,
                                         const std::vector<std::string>& names) {
  auto alphas = node.GetOr("activation_alpha", std::vector<float>());
  auto betas = node.GetOr("activation_beta", std::vector<float>());
  const auto next = [](std::vector<float>& values, std::optional<float> fallback) {
    if (!fallback || values.empty()) return fallback.value_or(0);
    const float value = values.front();
    values.erase(values.begin());
    return value;
  };
  std::vector<GateFunction> functions;
  for (const std::string& name : names) {
    const auto* known = std::ranges::find_if(kKnownFunctions, [&](const KnownFunction& each) {
      return absl::EqualsIgnoreCase(each.name, name);
    });
    if (known == kKnownFunctions.end()) Unsupported("the activation ", name);
    functions.push_back({known->kind, next(alphas, known->alpha), next(betas, known->beta)});
  }
  return functions;
}

// `usual` are the functions of one direction.
std::vector<Cell> ParseCells(const TypedNode& node, Cell::Kind kind,
                             const std::vector<std::string>& usual) {
  enum Direction : uint8_t { kForward, kReverse, kBoth };
  const int direction = node.Choice("direction", {"forward", "reverse", "bidirectional"});
  std::vector<std::string> names = usual;
  if (direction == kBoth) names.insert(names.end(), usual.begin(), usual.end());
  const std::vector<GateFunction> functions =
      ParseFunctions(node, node.GetOr("activations", names));
  Require(functions.size() >= names.size(), "it has ", functions.size(), " activations: expected ",
          names.size());

  std::vector<Cell> cells;
  for (size_t first = 0; first < names.size(); first += usual.size()) {
    Cell cell = {.kind = kind,
                 .input_forget = node.Flag("input_forget"),
                 .backward = direction == kReverse || first > 0};
    cell.clip = node.GetOr("clip", cell.clip);
    std::copy_n(&functions[first], usual.size(), cell.functions.begin());
    cells.push_back(cell);
  }
  return cells;
}

ops::Recurrent Checked(const TypedNode& node, ops::Recurrent layer) {
  layer.x.RequireRank(3);
  layer.r.RequireRank(3);
  const int64_t directions = std::ssize(layer.cells);
  const int64_t hidden = layer.hidden();
  const int64_t width = layer.cells[0].gates() * hidden;
  Require(node.GetOr("hidden_size", hidden) == hidden, "hidden_size disagrees with the weights ",
          Dims{layer.r.shape()});
  const auto check = [&](Operand operand, const Shape& shape) {
    if (!operand) return;
    operand.RequireTypeOf(layer.x);
    operand.RequireShape(shape);
  };
  const TensorType state = {layer.x.dtype(), {directions, layer.batch(), hidden}};
  check(layer.w, {directions, width, layer.inputs()});
  check(layer.r, {directions, width, hidden});
  check(layer.bias, {directions, 2 * width});
  check(layer.initial_h, state.shape);
  check(layer.initial_c, state.shape);
  check(layer.peepholes, {directions, 3 * hidden});
  if (layer.lengths) layer.lengths.RequireShape({layer.batch()});

  layer.outputs = {{state.dtype, {layer.steps(), directions, layer.batch(), hidden}}, state};
  if (layer.cells[0].kind == Cell::kLstm) layer.outputs.push_back(state);
  layer.flops = 2 * static_cast<double>(layer.w.size() + layer.r.size()) *
                static_cast<double>(layer.steps()) * static_cast<double>(layer.batch());
  return layer;
}

ops::Recurrent InferRnn(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias,
                        Operand lengths, Operand initial_h) {
  return Checked(
      node, {{}, ParseCells(node, Cell::kSimple, {"Tanh"}), x, w, r, bias, lengths, initial_h});
}

ops::Recurrent InferGru(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias,
                        Operand lengths, Operand initial_h) {
  const Cell::Kind kind = node.Flag("linear_before_reset") ? Cell::kGruResetsProducts : Cell::kGru;
  return Checked(
      node, {{}, ParseCells(node, kind, {"Sigmoid", "Tanh"}), x, w, r, bias, lengths, initial_h});
}

ops::Recurrent InferLstm(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias,
                         Operand lengths, Operand initial_h, Operand initial_c, Operand peepholes) {
  std::vector<Cell> cells = ParseCells(node, Cell::kLstm, {"Sigmoid", "Tanh", "Tanh"});
  return Checked(node,
                 {{}, std::move(cells), x, w, r, bias, lengths, initial_h, initial_c, peepholes});
}

Results WithStepsFirst(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias,
                       Operand lengths, Operand initial_h, const Operands& of_lstm) {
  if (!node.Flag("layout")) return {};
  const auto swapped = [](Operand each) {
    if (!each) return each;
    each.RequireRank(3);
    return Transpose(each, {1, 0, 2});
  };
  Operands inputs = {swapped(x), w, r, bias, lengths, swapped(initial_h)};
  if (!of_lstm.empty()) inputs.insert(inputs.end(), {swapped(of_lstm[0]), of_lstm[1]});
  Attributes attributes = node.attributes();
  std::erase_if(attributes, [](const auto& each) { return each.first == "layout"; });

  Operands results = ApplyForAll(node.op(), inputs, 1, std::move(attributes));
  std::ranges::transform(results.begin() + 1, results.end(), results.begin() + 1, swapped);
  results[0] = Transpose(results[0], {2, 0, 1, 3});
  return results;
}

OpDefinition& WithLayerAttributes(OpDefinition& definition) {
  return definition.Attribute("activation_alpha", AttributeKind::kFloats)
      .Attribute("activation_beta", AttributeKind::kFloats)
      .Attribute("clip", AttributeKind::kFloat)
      .Attribute("direction", "forward")
      .Attribute("hidden_size", AttributeKind::kInt);
}

// What the three have in common.
OpDefinition& DefineLayer(OpRegistry& ops, std::string_view name) {
  return ops.Define(name)
      .Input("X", kFloats)
      .Input("W")
      .Input("R")
      .Input("B", kOptional)
      .Input("sequence_lens", kOptional)
      .Input("initial_h", kOptional)
      .Output("Y", kOptional)
      .Output("Y_h", kOptional)
      .Attribute("layout", 0, Since(14))
      .Attribute("output_sequence", 0, Before(7))
      .Rewrite(WithStepsFirst);
}

}  // namespace

OpDefinition& WithLstmAttributes(OpDefinition& definition) {
  return WithLayerAttributes(definition)
      .Attribute("activations", AttributeKind::kStrings)
      .Attribute("input_forget", 0);
}

void DefineRecurrent(OpRegistry& ops) {
  WithLayerAttributes(DefineLayer(ops, "RNN"))
      .Attribute("activations", std::vector<std::string>{"Tanh", "Tanh"})
      .Rule(InferRnn);
  WithLayerAttributes(DefineLayer(ops, "GRU"))
      .Attribute("activations", AttributeKind::kStrings)
      .Attribute("linear_before_reset", 0)
      .Rule(InferGru);
  WithLstmAttributes(DefineLayer(ops, "LSTM"))
      .Input("initial_c", kOptional)
      .Input("P", kOptional)
      .Output("Y_c", kOptional)
      .Rule(InferLstm);
}

}  // namespace sluice
