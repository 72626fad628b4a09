// RNN, GRU and LSTM, against the standard's equations in float64.

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

using Row = std::vector<double>;

struct Layer {
  std::string op;
  std::string direction;
  bool resets_products = false;
  bool input_forget = false;
  bool unusual = false;  // HardSigmoid and Softsign, of arguments that are clipped to 1.5.
  Tensor x, w, r, bias, h, c, peepholes;
  Ints lengths;

  int64_t hidden() const { return r.shape()[2]; }
};

// One sequence in one direction.
class Sequence {
 public:
  Sequence(const Layer& layer, int64_t direction, int64_t index)
      : layer_(layer), direction_(direction), index_(index) {
    for (int64_t unit = 0; unit < layer.hidden(); ++unit) {
      h.push_back(At(layer.h, {direction, index, unit}));
      c.push_back(At(layer.c, {direction, index, unit}));
    }
  }

  void Advance(int64_t step) {
    step_ = step;
    Row reset = h;
    for (int64_t unit = 0; layer_.op == "GRU" && unit < layer_.hidden(); ++unit)
      reset[unit] *= Gate(Sum(1, unit));
    Row next;
    for (int64_t unit = 0; unit < layer_.hidden(); ++unit) {
      next.push_back(layer_.op == "RNN"   ? Squash(Sum(0, unit))
                     : layer_.op == "GRU" ? OfGru(unit, reset)
                                          : OfLstm(unit));
    }
    h = next;
  }

  Row h;
  Row c;

 private:
  double Clipped(double x) const { return layer_.unusual ? std::clamp(x, -1.5, 1.5) : x; }
  double Gate(double x) const {
    return layer_.unusual ? std::clamp(0.2 * Clipped(x) + 0.5, 0.0, 1.0) : 1 / (1 + std::exp(-x));
  }
  double Unclipped(double x) const { return layer_.unusual ? x / (1 + std::abs(x)) : std::tanh(x); }
  double Squash(double x) const { return Unclipped(Clipped(x)); }

  double Projected(int64_t gate, int64_t unit) const {
    const int64_t row = gate * layer_.hidden() + unit;
    double sum = At(layer_.bias, {direction_, row});
    for (int64_t i = 0; i < layer_.x.shape()[2]; ++i)
      sum += double{At(layer_.x, {step_, index_, i})} * At(layer_.w, {direction_, row, i});
    return sum;
  }

  double Recalled(int64_t gate, int64_t unit, const Row& state) const {
    const int64_t row = gate * layer_.hidden() + unit;
    double sum = At(layer_.bias, {direction_, layer_.r.shape()[1] + row});
    for (int64_t i = 0; i < layer_.hidden(); ++i)
      sum += state[i] * At(layer_.r, {direction_, row, i});
    return sum;
  }

  double Sum(int64_t gate, int64_t unit) const {
    return Projected(gate, unit) + Recalled(gate, unit, h);
  }

  double OfGru(int64_t unit, const Row& reset) const {
    const double recalled = layer_.resets_products ? Gate(Sum(1, unit)) * Recalled(2, unit, h)
                                                   : Recalled(2, unit, reset);
    const double update = Gate(Sum(0, unit));
    return (1 - update) * Squash(Projected(2, unit) + recalled) + update * h[unit];
  }

  double OfLstm(int64_t unit) {
    const auto peeping = [&](int64_t gate) {
      const double weight = At(layer_.peepholes, {direction_, gate * layer_.hidden() + unit});
      return Gate(Sum(gate, unit) + weight * c[unit]);
    };
    const double input = peeping(0);
    c[unit] =
        (layer_.input_forget ? 1 - input : peeping(2)) * c[unit] + input * Squash(Sum(3, unit));
    return peeping(1) * Unclipped(c[unit]);
  }

  const Layer& layer_;
  int64_t direction_;
  int64_t index_;
  int64_t step_ = 0;
};

std::vector<Tensor> Expected(const Layer& layer) {
  const Shape& state = layer.h.shape();
  const int64_t steps = layer.x.shape()[0];
  const std::vector outputs = {Filled({steps, state[0], state[1], state[2]}, 0), Filled(state, 0),
                               Filled(state, 0)};
  for (int64_t at = 0; at < state[0] * state[1]; ++at) {
    const int64_t direction = at / state[1];
    const int64_t length = layer.lengths[at % state[1]];
    const auto store = [&](const Row& row, int output, int64_t step) {
      std::ranges::copy(row, outputs[output].data<float>() + step * layer.h.size() + at * state[2]);
    };
    Sequence sequence(layer, direction, at % state[1]);
    for (int64_t i = 0; i < length; ++i) {
      const int64_t step = direction == 1 || layer.direction == "reverse" ? length - 1 - i : i;
      sequence.Advance(step);
      store(sequence.h, 0, step);
    }
    store(sequence.h, 1, 0);
    store(sequence.c, 2, 0);
  }
  return outputs;
}

Layer AnyLayer(std::mt19937& random, int64_t steps, int64_t most_hidden) {
  const auto flip = [&] { return Draw(random, 0, 1) == 1; };
  const int64_t kind = Draw(random, 0, 2);
  const int64_t direction = Draw(random, 0, 2);
  const int64_t directions = direction == 2 ? 2 : 1;
  const int64_t batch = Draw(random, 1, 4);
  const int64_t inputs = Draw(random, 1, 9);
  const int64_t hidden = Draw(random, 1, most_hidden);
  const int64_t width = std::array{1, 3, 4}[kind] * hidden;
  Layer layer = {std::array{"RNN", "GRU", "LSTM"}[kind],
                 std::array{"forward", "reverse", "bidirectional"}[direction],
                 flip(),
                 flip(),
                 flip(),
                 Scrambled({steps, batch, inputs}, random),
                 Scrambled({directions, width, inputs}, random),
                 RandomFilters({directions, width, hidden}, random),
                 Random({directions, 2 * width}, random),
                 Scrambled({directions, batch, hidden}, random),
                 Random({directions, batch, hidden}, random),
                 Random({directions, 3 * hidden}, random)};
  for (int64_t i = 0; i < batch; ++i)
    layer.lengths.push_back(flip() ? steps : Draw(random, 0, steps));
  return layer;
}

// `plain` leaves out the lengths and the peepholes.
TestGraph GraphOf(const Layer& layer, bool weights_vary, bool plain = false) {
  TestGraph g;
  const auto weight = [&](const Tensor& x) { return weights_vary ? g.Input(x) : g.Constant(x); };
  std::vector inputs = {g.Input(layer.x),
                        weight(layer.w),
                        weight(layer.r),
                        weight(layer.bias),
                        plain ? "" : g.Input(AsContiguous(VectorOf(layer.lengths), DType::kInt32)),
                        g.Input(layer.h)};
  Attributes attributes = {{"direction", layer.direction}};
  std::vector<std::string> functions = {"Softsign"};
  if (layer.op != "RNN") functions.insert(functions.begin(), "HardSigmoid");
  if (layer.op == "GRU")
    attributes.emplace_back("linear_before_reset", int64_t{layer.resets_products});
  if (layer.op == "LSTM") {
    inputs.insert(inputs.end(), {g.Input(layer.c), plain ? "" : weight(layer.peepholes)});
    attributes.emplace_back("input_forget", int64_t{layer.input_forget});
    functions.emplace_back("Softsign");
  }
  if (layer.unusual) {
    std::vector<std::string> all = functions;
    if (layer.direction == "bidirectional") std::ranges::copy(functions, std::back_inserter(all));
    attributes.emplace_back("activations", all);
    attributes.emplace_back("clip", 1.5F);
  }
  for (const std::string& output :
       g.MultiOp(layer.op, inputs, layer.op == "LSTM" ? 3 : 2, attributes))
    g.Output(output);
  return g;
}

void CheckValues(const Layer& layer, const Outcome& outcome) {
  const std::vector<Tensor> expected = Expected(layer);
  for (size_t i = 0; i < outcome.outputs.size(); ++i)
    EXPECT_EQ(Difference(expected[i], outcome.outputs[i], 1e-5, 1e-5), "") << layer.op << " " << i;
}

void Check(const Layer& layer, bool weights_vary) {
  const Outcome outcome = GraphOf(layer, weights_vary).Run();
  EXPECT_EQ(outcome.Count("recurrent layer"), 1);
  CheckValues(layer, outcome);
}

TEST(Recurrent, OneDnnTakesTheUsualCellsAndANanStillSpreads) {
  ForceParallelLoops();
  std::mt19937 random(3);
  for (int round = 0; round < 40; ++round) {
    Layer layer = AnyLayer(random, Draw(random, 1, 5), 37);
    layer.unusual = layer.input_forget = false;
    layer.peepholes = Filled({}, 0);
    std::ranges::fill(layer.lengths, layer.x.shape()[0]);
    if (round % 8 == 0) *layer.x.data<float>() = NAN;
    const Outcome outcome = GraphOf(layer, /*weights_vary=*/false, /*plain=*/true).Run();
    if (layer.op == "LSTM") {  // For the others, that depends on the CPU.
      EXPECT_EQ(outcome.BackendOf(layer.op), ForcedBackend());
    }
    CheckValues(layer, outcome);
  }
}

TEST(Recurrent, EveryAttributeKeepsItsMeaning) {
  ForceParallelLoops();
  std::mt19937 random(0);
  ForEachIsa([&] {
    for (int round = 0; round < 24; ++round)
      Check(AnyLayer(random, Draw(random, 1, 5), 37), /*weights_vary=*/round % 4 == 0);
  });
}

TEST(Recurrent, ALongSequenceIsProjectedInParts) {
  ForceParallelLoops();
  std::mt19937 random(1);
  for (int round = 0; round < 6; ++round) {
    Layer layer = AnyLayer(random, Draw(random, 513, 700), 3);
    layer.input_forget = true;  // Then the cell's state, and so its rounding, stays small.
    Check(layer, /*weights_vary=*/false);
  }
}

TEST(Recurrent, ALengthOutOfRangeIsRefused) {
  std::mt19937 random(4);
  Layer layer = AnyLayer(random, 2, 3);
  for (const int64_t length : {-1, 3}) {
    layer.lengths.back() = length;
    EXPECT_THAT([&] { GraphOf(layer, false).Run(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(
                    absl::StrCat("sequence_lens has ", length, ": expected 0 to 2"))));
  }
}

TEST(Recurrent, APlanDoesNotGrowWithTheSteps) {
  ForceParallelLoops(1);
  const auto stats_for = [](int64_t steps) {
    TestGraph g;
    g.Output(g.MultiOp("LSTM",
                       {g.Input(Filled({steps, 1, 1}, 0)), g.Constant(Filled({1, 4, 1}, 0)),
                        g.Constant(Filled({1, 4, 1}, 0)), g.Constant(Filled({1, 8}, 50))},
                       3)[2]);
    const std::unique_ptr<Model> model = g.Load({.onednn = false});
    // Every gate is open, so the cell counts the steps.
    EXPECT_THAT(Values(model->Run(g.feeds())[0]), testing::ElementsAre(steps));
    return model->cache_stats();
  };
  EXPECT_EQ(stats_for(120'000).plan_bytes, stats_for(10).plan_bytes);
}

TEST(Recurrent, AQuantisedLstmIsThatOfItsRealWeights) {
  std::mt19937 random(2);
  const Tensor x = Random({3, 2, 5}, random);
  TestGraph quantised(1);
  TestGraph real;
  std::vector<std::string> inputs = {quantised.Input(x)};
  std::vector<std::string> real_inputs = {real.Input(x)};
  std::vector<std::string> scaling;
  for (const int64_t depth : {5, 6}) {
    const Tensor codes =
        Tabulate({2, depth, 24}, [&](const Ints&) { return Draw(random, 0, 255); });
    const Tensor zeros = Tabulate({2, 24}, [&](const Ints&) { return Draw(random, 120, 136); });
    const Tensor scales = Tabulate({2, 24}, [&](const Ints& at) { return 1e-4 * (9 + at[1]); });
    inputs.push_back(quantised.Constant(AsContiguous(codes, DType::kUint8)));
    scaling.insert(scaling.end(), {quantised.Constant(scales),
                                   quantised.Constant(AsContiguous(zeros, DType::kUint8))});
    real_inputs.push_back(real.Constant(Tabulate({2, 24, depth}, [&](const Ints& at) {
      const Ints column = {at[0], at[1]};
      return (At(codes, {at[0], at[2], at[1]}) - At(zeros, column)) * At(scales, column);
    })));
  }
  inputs.resize(8);
  std::ranges::copy(scaling, std::back_inserter(inputs));
  const Attributes attributes = {{"direction", "bidirectional"}, {"hidden_size", 6}};
  quantised.Output(quantised.Op("com.microsoft.DynamicQuantizeLSTM", inputs, attributes));
  real.Output(real.Op("LSTM", real_inputs, attributes));
  EXPECT_EQ(Difference(real.Run().outputs[0], quantised.Run().outputs[0], 0, 1e-6), "");
}

}  // namespace
}  // namespace sluice
