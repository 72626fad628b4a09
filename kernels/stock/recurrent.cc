// RNN, GRU and LSTM, unrolled over time. The input's projection is one product for all steps.

#include <algorithm>
#include <limits>

#include "absl/strings/match.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

enum Input : uint8_t { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes };

using Activation = std::function<Ref(Ref)>;

// Each activation takes as many of the alphas and betas as it needs.
std::vector<Activation> ParseActivations(const Op& op, const std::vector<std::string>& defaults,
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
  names = op.Get("activations", names);
  Require(names.size() >= count, "it has ", names.size(), " activations: expected ", count);

  auto alphas = op.Get("activation_alpha", std::vector<float>());
  auto betas = op.Get("activation_beta", std::vector<float>());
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
    activations.emplace_back([kind = known->name, alpha = next(alphas, known->alpha),
                              beta = next(betas, known->beta)](Ref x) {
      if (kind == "Affine") return x * alpha + beta;
      if (kind == "ScaledTanh") return Apply("Tanh", {x * beta}) * alpha;
      return Apply(kind, {x}, {{"alpha", alpha}, {"beta", beta}});
    });
  }
  return activations;
}

struct State {
  Ref h;
  Ref c;
};

// One direction of a layer.
struct Cell {
  Expander& op;
  int64_t hidden;
  Ref r;       // [hidden, gates * hidden]
  Ref r_bias;  // [gates * hidden]
  Ref peepholes;
  std::span<const Activation> activations;

  Ref Gate(Ref all, int64_t first, int64_t count = 1) const {
    return Slice(all, -1, first * hidden, (first + count) * hidden);
  }
  Ref Recur(Ref h, int64_t first, int64_t count) const {
    return MatMul(h, Gate(r, first, count)) + Gate(r_bias, first, count);
  }

  Ref Activate(size_t which, Ref x) const {
    const float clip = op.Float("clip", std::numeric_limits<float>::infinity());
    return activations[which](op.Has("clip") ? Apply("Clip", {x, Scalar(x, -clip), Scalar(x, clip)})
                                             : x);
  }
};

State RnnStep(const Cell& cell, Ref x, State state) {
  return {cell.Activate(0, cell.Recur(state.h, 0, 1) + x)};
}

State GruStep(const Cell& cell, Ref x, State state) {
  const Ref gates = cell.Activate(0, cell.Recur(state.h, 0, 2) + cell.Gate(x, 0, 2));
  const Ref update = cell.Gate(gates, 0);
  const Ref reset = cell.Gate(gates, 1);
  const Ref recalled = cell.op.Flag("linear_before_reset") ? reset * cell.Recur(state.h, 2, 1)
                                                           : cell.Recur(reset * state.h, 2, 1);
  const Ref candidate = cell.Activate(1, recalled + cell.Gate(x, 2));
  return {(Scalar(x, 1) - update) * candidate + update * state.h};
}

// The gates are in the order input, output, forget, cell.
State LstmStep(const Cell& cell, Ref x, State state) {
  const Ref gates = cell.Recur(state.h, 0, 4) + x;
  const auto gate = [&](int64_t index, Ref c) {
    const Ref sum = cell.Gate(gates, index);
    return cell.Activate(0, cell.peepholes ? sum + cell.Gate(cell.peepholes, index) * c : sum);
  };
  const Ref input = gate(0, state.c);
  const Ref forget = cell.op.Flag("input_forget") ? Scalar(x, 1) - input : gate(2, state.c);
  const Ref c = forget * state.c + input * cell.Activate(1, cell.Gate(gates, 3));
  return {gate(1, c) * cell.activations[2](c), c};
}

struct Kind {
  int64_t gates;
  std::vector<std::string> activations;
  State (*step)(const Cell&, Ref x, State state);
};

Ref Pick(Ref x, int64_t index) {
  return Reshape(Slice(x, 0, index, index + 1), {x.shape().begin() + 1, x.shape().end()});
}

Ref Stack(std::vector<Ref> parts, int64_t axis) {
  for (Ref& part : parts) part = Apply("Unsqueeze", {part}, {{"axes", Ints{axis}}});
  return Concat(parts, axis);
}

// Returns the outputs of all steps, and leaves the last state in `state`.
Ref Unroll(const Kind& kind, const Cell& cell, Ref projected, bool backward, State& state) {
  const int64_t steps = projected.shape()[0];
  if (steps == 0) return Expand(Scalar(projected, 0), {0, projected.shape()[1], cell.hidden});
  Require(steps <= 100'000, "a sequence of ", steps, " steps is above the limit of 100000");
  std::vector<Ref> outputs(steps);
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t time = backward ? steps - 1 - i : i;
    State next = kind.step(cell, Pick(projected, time), state);
    outputs[time] = next.h;
    if (cell.op.has(kLengths)) {  // Past its end, a sequence gives zeros and keeps its state.
      const Ref lengths = AlongAxis(cell.op[kLengths], 0, 2);
      const Ref active = Apply("Greater", {lengths, Scalar(lengths, static_cast<double>(time))});
      outputs[time] = Where(active, next.h, Scalar(next.h, 0));
      next = {Where(active, next.h, state.h), next.c ? Where(active, next.c, state.c) : Ref()};
    }
    state = next;
  }
  return Stack(std::move(outputs), 0);
}

void Layer(Expander& op, const Kind& kind) {
  op.RequireRank(kX, 3);
  op.RequireRank(kR, 3);
  const int direction = op.Choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == 2 ? 2 : 1;
  const auto batch_second = [&](Ref x) { return op.Flag("layout") ? Transpose(x, {1, 0, 2}) : x; };
  const Ref x = batch_second(op[kX]);
  const int64_t batch = x.shape()[1];
  const int64_t hidden = op.shape(kR)[2];
  const int64_t width = kind.gates * hidden;
  Require(op.Int("hidden_size", hidden) == hidden, "hidden_size disagrees with the weights ",
          Dims{op.shape(kR)});
  op.RequireShape(kW, {directions, width, x.shape()[2]});
  op.RequireShape(kR, {directions, width, hidden});
  if (op.has(kBias)) op.RequireShape(kBias, {directions, 2 * width});
  if (op.has(kLengths)) op.RequireShape(kLengths, {batch});
  if (op.has(kPeepholes)) op.RequireShape(kPeepholes, {directions, 3 * hidden});
  const auto initial = [&](Input input) {
    if (!op.has(input)) return Expand(Scalar(x, 0), {directions, batch, hidden});
    op.RequireShape(input, op.Flag("layout") ? Shape{batch, directions, hidden}
                                             : Shape{directions, batch, hidden});
    return batch_second(op[input]);
  };

  const std::vector<Activation> activations = ParseActivations(op, kind.activations, directions);
  std::vector<Ref> outputs;
  std::vector<Ref> last_h;
  std::vector<Ref> last_c;
  for (int64_t d = 0; d < directions; ++d) {
    const Ref bias = op.has(kBias) ? Pick(op[kBias], d) : Expand(Scalar(x, 0), {2 * width});
    const Cell cell = {op,
                       hidden,
                       Transpose(Pick(op[kR], d), {1, 0}),
                       Slice(bias, 0, width, 2 * width),
                       op.has(kPeepholes) ? Pick(op[kPeepholes], d) : Ref(),
                       std::span(activations).subspan(d * kind.activations.size())};
    const Ref projected = MatMul(x, Transpose(Pick(op[kW], d), {1, 0})) + Slice(bias, 0, 0, width);
    State state = {Pick(initial(kInitialH), d), Pick(initial(kInitialC), d)};
    outputs.push_back(Unroll(kind, cell, projected, direction == 1 || d == 1, state));
    last_h.push_back(state.h);
    last_c.push_back(state.c);
  }
  const Ref y = Stack(outputs, 1);
  op.Return(op.Flag("layout") ? Transpose(y, {2, 0, 1, 3}) : y);
  op.Return(batch_second(Stack(last_h, 0)));
  if (op.name() == "LSTM") op.Return(batch_second(Stack(last_c, 0)));
}

OpRow Row(std::string_view name, int inputs, Kind kind) {
  return {.name = name,
          .inputs = {3, inputs},
          .types = kFloats,
          .composite = [kind = std::move(kind)](Expander& op) { Layer(op, kind); },
          .computed_by = "MatMul",
          .widens = true};
}

}  // namespace

void AddRecurrent(Registry& registry) {
  registry.Add(Row("RNN", 6, {1, {"Tanh"}, RnnStep}));
  registry.Add(Row("GRU", 6, {3, {"Sigmoid", "Tanh"}, GruStep}));
  registry.Add(Row("LSTM", 8, {4, {"Sigmoid", "Tanh", "Tanh"}, LstmStep}));
}

}  // namespace sluice
