// RNN, GRU and LSTM, unrolled over time. The input's projection is one product for all steps.

#include <algorithm>
#include <array>
#include <functional>

#include "absl/strings/match.h"
#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/unrolling.h"

namespace sluice {
namespace {

using Activation = std::function<Operand(Operand)>;

// Each activation takes as many of the alphas and betas as it needs.
std::vector<Activation> ParseActivations(const TypedNode& node,
                                         const std::vector<std::string>& defaults,
                                         int64_t directions) {
  struct Known {
    std::string_view name;
    std::optional<float> alpha;
    std::optional<float> beta;
  };
  constexpr auto kKnown = std::to_array<Known>({{"Relu"},
                                                {"Tanh"},
                                                {"Sigmoid"},
                                                {"Softsign"},
                                                {"Softplus"},
                                                {"Elu", 1.0F},
                                                {"LeakyRelu", 0.01F},
                                                {"ThresholdedRelu", 1.0F},
                                                {"HardSigmoid", 0.2F, 0.5F},
                                                {"Affine", 1.0F, 0.0F},
                                                {"ScaledTanh", 1.0F, 1.0F}});
  std::vector<std::string> names = defaults;
  if (directions == 2) names.insert(names.end(), defaults.begin(), defaults.end());
  const size_t count = names.size();
  names = node.GetOr("activations", names);
  Require(names.size() >= count, "it has ", names.size(), " activations: expected ", count);

  auto alphas = node.GetOr("activation_alpha", std::vector<float>());
  auto betas = node.GetOr("activation_beta", std::vector<float>());
  const auto next = [](std::vector<float>& values, std::optional<float> fallback) {
    if (!fallback || values.empty()) return fallback.value_or(0);
    const float value = values.front();
    values.erase(values.begin());
    return value;
  };
  std::vector<Activation> activations;
  for (const std::string& name : names) {
    const auto* known = std::ranges::find_if(
        kKnown, [&](const Known& k) { return absl::EqualsIgnoreCase(k.name, name); });
    if (known == kKnown.end()) Unsupported("the activation ", name);
    const float alpha = next(alphas, known->alpha);
    const float beta = next(betas, known->beta);
    Attributes attributes;
    if (known->alpha) attributes.emplace_back("alpha", alpha);
    if (known->beta) attributes.emplace_back("beta", beta);
    activations.emplace_back([op = known->name, alpha, beta, attributes](Operand x) {
      if (op == "Affine") return x * alpha + beta;
      if (op == "ScaledTanh") return Apply("Tanh", {x * beta}) * alpha;
      return Apply(op, {x}, attributes);
    });
  }
  return activations;
}

struct State {
  Operand h;
  Operand c;
};

// One direction of a layer.
struct Cell {
  const TypedNode& node;
  int64_t hidden;
  Operand r;       // [hidden, gates * hidden]
  Operand r_bias;  // [gates * hidden]
  Operand peepholes;
  std::span<const Activation> activations;

  Operand Gate(Operand all, int64_t first, int64_t count = 1) const {
    return Slice(all, -1, first * hidden, (first + count) * hidden);
  }
  Operand Recur(Operand h, int64_t first, int64_t count) const {
    return MatMul(h, Gate(r, first, count)) + Gate(r_bias, first, count);
  }

  Operand Activate(size_t which, Operand x) const {
    if (!node.Has("clip")) return activations[which](x);
    const float clip = node.Float("clip");
    return activations[which](Apply("Clip", {x, Scalar(x, -clip), Scalar(x, clip)}));
  }
};

State RnnStep(const Cell& cell, Operand x, State state) {
  return {cell.Activate(0, cell.Recur(state.h, 0, 1) + x)};
}

State GruStep(const Cell& cell, Operand x, State state) {
  const Operand gates = cell.Activate(0, cell.Recur(state.h, 0, 2) + cell.Gate(x, 0, 2));
  const Operand update = cell.Gate(gates, 0);
  const Operand reset = cell.Gate(gates, 1);
  const Operand recalled = cell.node.Flag("linear_before_reset")
                               ? reset * cell.Recur(state.h, 2, 1)
                               : cell.Recur(reset * state.h, 2, 1);
  const Operand candidate = cell.Activate(1, recalled + cell.Gate(x, 2));
  return {(Scalar(x, 1) - update) * candidate + update * state.h};
}

// The gates are in the order input, output, forget, cell.
State LstmStep(const Cell& cell, Operand x, State state) {
  const Operand gates = cell.Recur(state.h, 0, 4) + x;
  const auto gate = [&](int64_t index, Operand c) {
    const Operand sum = cell.Gate(gates, index);
    return cell.Activate(0, cell.peepholes ? sum + cell.Gate(cell.peepholes, index) * c : sum);
  };
  const Operand input = gate(0, state.c);
  const Operand forget = cell.node.Flag("input_forget") ? Scalar(x, 1) - input : gate(2, state.c);
  const Operand c = forget * state.c + input * cell.Activate(1, cell.Gate(gates, 3));
  return {gate(1, c) * cell.activations[2](c), c};
}

struct Kind {
  int64_t gates;
  std::vector<std::string> activations;
  State (*step)(const Cell&, Operand x, State state);
  bool has_cell_state = false;
};

// In the order of LSTM's inputs, of which the others lack the last two.
struct Layer {
  Operand x;
  Operand w;
  Operand r;
  Operand bias;
  Operand lengths;
  Operand initial_h;
  Operand initial_c;
  Operand peepholes;
};

// Returns the outputs of all steps, and leaves the last state in `state`.
Operand Unroll(const Kind& kind, const Cell& cell, Operand projected, Operand lengths,
               bool backward, State& state) {
  const int64_t steps = projected.shape()[0];
  if (steps == 0) return ZerosOf(projected, {0, projected.shape()[1], cell.hidden});
  RequireUnrollable(steps);
  Operands outputs(steps);
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t time = backward ? steps - 1 - i : i;
    State next = kind.step(cell, Pick(projected, 0, time), state);
    outputs[time] = next.h;
    if (lengths) {  // Past its end, a sequence gives zeros and keeps its state.
      const Operand active =
          Apply("Greater", {AlongAxis(lengths, 0, 2), Scalar(lengths, static_cast<double>(time))});
      outputs[time] = Where(active, next.h, Scalar(next.h, 0));
      next = {Where(active, next.h, state.h), next.c ? Where(active, next.c, state.c) : Operand()};
    }
    state = next;
  }
  return Stack(std::move(outputs), 0);
}

// Weights are only ever viewed here, so all plans share their packed forms.
Results ExpandLayer(const TypedNode& node, const Kind& kind, const Layer& layer) {
  enum Direction : uint8_t { kForward, kReverse, kBoth };
  const int direction = node.Choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == kBoth ? 2 : 1;
  const bool batch_first = node.Flag("layout");
  const auto swap_batch = [&](Operand x) { return batch_first ? Transpose(x, {1, 0, 2}) : x; };

  layer.x.RequireRank(3);
  layer.r.RequireRank(3);
  const Operand x = swap_batch(layer.x);
  const int64_t batch = x.shape()[1];
  const int64_t hidden = layer.r.shape()[2];
  const int64_t width = kind.gates * hidden;
  Require(node.GetOr("hidden_size", hidden) == hidden, "hidden_size disagrees with the weights ",
          Dims{layer.r.shape()});
  layer.w.RequireShape({directions, width, x.shape()[2]});
  layer.r.RequireShape({directions, width, hidden});
  if (layer.bias) layer.bias.RequireShape({directions, 2 * width});
  if (layer.lengths) layer.lengths.RequireShape({batch});
  if (layer.peepholes) layer.peepholes.RequireShape({directions, 3 * hidden});
  const auto initial = [&](Operand given, int64_t d) {
    if (!given) return ZerosOf(x, {batch, hidden});
    given.RequireShape(batch_first ? Shape{batch, directions, hidden}
                                   : Shape{directions, batch, hidden});
    return Pick(swap_batch(given), 0, d);
  };

  const std::vector<Activation> activations = ParseActivations(node, kind.activations, directions);
  Operands outputs;
  Operands last_h;
  Operands last_c;
  for (int64_t d = 0; d < directions; ++d) {
    const Operand bias = layer.bias ? Pick(layer.bias, 0, d) : ZerosOf(x, {2 * width});
    const Cell cell = {.node = node,
                       .hidden = hidden,
                       .r = Transpose(Pick(layer.r, 0, d), {1, 0}),
                       .r_bias = Slice(bias, 0, width, 2 * width),
                       .peepholes = layer.peepholes ? Pick(layer.peepholes, 0, d) : Operand(),
                       .activations = std::span(activations).subspan(d * kind.activations.size())};
    const Operand projected =
        MatMul(x, Transpose(Pick(layer.w, 0, d), {1, 0})) + Slice(bias, 0, 0, width);
    State state = {initial(layer.initial_h, d), initial(layer.initial_c, d)};
    const bool backward = direction == kReverse || d == 1;
    outputs.push_back(Unroll(kind, cell, projected, layer.lengths, backward, state));
    last_h.push_back(state.h);
    last_c.push_back(state.c);
  }
  const Operand y = Stack(outputs, 1);
  Operands results = {batch_first ? Transpose(y, {2, 0, 1, 3}) : y, swap_batch(Stack(last_h, 0))};
  if (kind.has_cell_state) results.push_back(swap_batch(Stack(last_c, 0)));
  return results;
}

Results Rnn(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias, Operand lengths,
            Operand initial_h) {
  return ExpandLayer(node, {.gates = 1, .activations = {"Tanh"}, .step = RnnStep},
                     {x, w, r, bias, lengths, initial_h});
}

Results Gru(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias, Operand lengths,
            Operand initial_h) {
  return ExpandLayer(node, {.gates = 3, .activations = {"Sigmoid", "Tanh"}, .step = GruStep},
                     {x, w, r, bias, lengths, initial_h});
}

Results Lstm(const TypedNode& node, Operand x, Operand w, Operand r, Operand bias, Operand lengths,
             Operand initial_h, Operand initial_c, Operand peepholes) {
  const Kind kind = {.gates = 4,
                     .activations = {"Sigmoid", "Tanh", "Tanh"},
                     .step = LstmStep,
                     .has_cell_state = true};
  return ExpandLayer(node, kind, {x, w, r, bias, lengths, initial_h, initial_c, peepholes});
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
      .Attribute("activation_alpha", AttributeKind::kFloats)
      .Attribute("activation_beta", AttributeKind::kFloats)
      .Attribute("clip", AttributeKind::kFloat)
      .Attribute("direction", "forward")
      .Attribute("hidden_size", AttributeKind::kInt)
      .Attribute("layout", 0, Since(14))
      .Attribute("output_sequence", 0, Before(7))
      .InFloat32()
      .ComputedBy("MatMul");
}

}  // namespace

void DefineRecurrent(OpRegistry& ops) {
  DefineLayer(ops, "RNN")
      .Attribute("activations", std::vector<std::string>{"Tanh", "Tanh"})
      .Expand(Rnn);
  DefineLayer(ops, "GRU")
      .Attribute("activations", AttributeKind::kStrings)
      .Attribute("linear_before_reset", 0)
      .Expand(Gru);
  DefineLayer(ops, "LSTM")
      .Input("initial_c", kOptional)
      .Input("P", kOptional)
      .Output("Y_c", kOptional)
      .Attribute("activations", AttributeKind::kStrings)
      .Attribute("input_forget", 0)
      .Expand(Lstm);
}

}  // namespace sluice
