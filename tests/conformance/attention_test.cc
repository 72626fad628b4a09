// Each spelling of attention reaches the one kernel, and agrees with a plain loop.

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

constexpr std::string_view kKernel = "attention by blocks";

// What is added to the score of [batch, head, query, key]; -infinity hides the key.
using Bias = absl::FunctionRef<double(const Ints&)>;

// Its matrices are [batch, heads, length, size], here and below.
Tensor Attended(const Tensor& q, const Tensor& k, const Tensor& v, Bias bias, double cap = 0) {
  const int64_t group = q.shape()[1] / k.shape()[1];
  const int64_t size = q.shape()[3];
  std::vector<double> weights(k.shape()[2]);
  return Tabulate({q.shape()[0], q.shape()[1], q.shape()[2], v.shape()[3]}, [&](const Ints& at) {
    double total = 0;
    double sum = 0;
    for (int64_t key = 0; key < k.shape()[2]; ++key) {
      if (at[3] == 0) {
        double score = 0;
        for (int64_t i = 0; i < size; ++i)
          score += double{At(q, {at[0], at[1], at[2], i})} * At(k, {at[0], at[1] / group, key, i});
        score /= std::sqrt(size);
        if (cap > 0) score = cap * std::tanh(score / cap);
        weights[key] = std::exp(score + bias({at[0], at[1], at[2], key}));
      }
      total += weights[key];
      sum += weights[key] * At(v, {at[0], at[1] / group, key, at[3]});
    }
    return total > 0 ? sum / total : 0;
  });
}

Tensor Appended(const Tensor& past, const Tensor& fresh) {
  Shape shape = fresh.shape();
  const int64_t earlier = past.shape()[2];
  shape[2] += earlier;
  return Tabulate(shape, [&](const Ints& at) {
    return at[2] < earlier ? At(past, at) : At(fresh, {at[0], at[1], at[2] - earlier, at[3]});
  });
}

// As [batch, length, heads * size].
Tensor Joined(const Tensor& x) {
  const int64_t size = x.shape()[3];
  return Tabulate({x.shape()[0], x.shape()[2], x.shape()[1] * size}, [&](const Ints& at) {
    return At(x, {at[0], at[2] / size, at[1], at[2] % size});
  });
}

Tensor Rotated(const Tensor& x, const Tensor& angles, int64_t first) {
  const int64_t half = x.shape()[3] / 2;
  return Tabulate(x.shape(), [&](const Ints& at) {
    const double angle = At(angles, {first + at[2], at[3] % half});
    const double other = At(x, {at[0], at[1], at[2], at[3] + half});
    return At(x, at) * std::cos(angle) + (at[3] < half ? -other : other) * std::sin(angle);
  });
}

Tensor Int32s(const Ints& values) { return AsContiguous(VectorOf(values), DType::kInt32); }

class Attention : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  bool Flip() { return Draw(random_, 0, 1) == 1; }

  void DrawOperands(bool grouped) {
    batch_ = Draw(random_, 1, 2);
    shared_ = Draw(random_, 1, 2);
    heads_ = shared_ * (grouped ? Draw(random_, 1, 3) : 1);
    length_ = Flip() ? 1 : Draw(random_, 2, 30);
    past_ = Flip() ? 0 : Draw(random_, 1, 40);
    size_ = 2 * Draw(random_, 1, 10);
    q_ = Scrambled({batch_, heads_, length_, size_}, random_);
    for (Tensor* x : {&k_, &v_}) *x = Scrambled({batch_, shared_, length_, size_}, random_);
    for (Tensor* x : {&past_k_, &past_v_}) *x = Scrambled({batch_, shared_, past_, size_}, random_);
  }

  // `left` counts the keys that a query sees before its own.
  double Causal(const Ints& at, int64_t left = 1000) const {
    const int64_t behind = past_ + at[2] - at[3];
    return behind >= 0 && behind <= left ? 0 : -HUGE_VAL;
  }

  static void Check(const TestGraph& g, const std::vector<Tensor>& expected) {
    const Outcome outcome = g.Run();
    EXPECT_EQ(outcome.Count(kKernel), 1);
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_EQ(Difference(expected[i], outcome.outputs[i], 0, 1e-5), "") << "output " << i;
  }

  static void AddOutputs(TestGraph& g, const std::vector<std::string>& values) {
    for (const std::string& value : values) g.Output(value);
  }

  std::mt19937 random_{0};
  int64_t batch_ = 0, heads_ = 0, shared_ = 0, length_ = 0, past_ = 0, size_ = 0;
  Tensor q_, k_, v_, past_k_, past_v_;
};

TEST_F(Attention, TheStandardOp) {
  ForEachIsa([&] {
    for (int round = 0; round < 8; ++round) {
      DrawOperands(/*grouped=*/true);
      const int64_t left = Flip() ? Draw(random_, 0, 20) : 1000;
      const float cap = Flip() ? 2 : 0;
      const Tensor mask = Tabulate({batch_, 1, length_, past_ + length_},
                                   [&](const Ints&) { return Draw(random_, 0, 3) > 0; });
      TestGraph g;
      AddOutputs(g, g.MultiOp("Attention",
                              {g.Input(q_), g.Input(k_), g.Input(v_),
                               g.Input(AsContiguous(mask, DType::kBool)), g.Input(past_k_),
                               g.Input(past_v_)},
                              3, {{"is_causal", 1}, {"left_window_size", left}, {"softcap", cap}}));
      const Tensor keys = Appended(past_k_, k_);
      const Tensor values = Appended(past_v_, v_);
      const auto bias = [&](const Ints& at) { return Causal(at, left) + std::log(At(mask, at)); };
      Check(g, {Attended(q_, keys, values, bias, cap), keys, values});
    }
  });
}

TEST_F(Attention, GroupedQueriesWithRotationAndAWindow) {
  for (int round = 0; round < 24; ++round) {
    DrawOperands(/*grouped=*/true);
    const int64_t total = past_ + length_;
    const int64_t window = Flip() ? Draw(random_, 1, 20) : 1000;
    const Tensor angles = Random({total, size_ / 2}, random_);
    TestGraph g(1);
    const auto table = [&](double (*function)(double)) {
      return g.Constant(
          Tabulate(angles.shape(), [&](const Ints& at) { return function(At(angles, at)); }));
    };
    AddOutputs(
        g, g.MultiOp("com.microsoft.GroupQueryAttention",
                     {g.Input(Joined(q_)), g.Input(Joined(k_)), g.Input(Joined(v_)),
                      g.Input(past_k_), g.Input(past_v_), g.Input(Int32s(Ints(batch_, total - 1))),
                      g.Input(Int32s({total})), table(std::cos), table(std::sin)},
                     3,
                     {{"do_rotary", 1},
                      {"kv_num_heads", shared_},
                      {"local_window_size", window},
                      {"num_heads", heads_}}));
    const Tensor keys = Appended(past_k_, Rotated(k_, angles, past_));
    const Tensor values = Appended(past_v_, v_);
    const auto bias = [&](const Ints& at) { return Causal(at, window - 1); };
    Check(g, {Joined(Attended(Rotated(q_, angles, past_), keys, values, bias)), keys, values});
  }
}

TEST_F(Attention, MultipleHeadsWithPaddingAndABias) {
  for (int round = 0; round < 12; ++round) {
    DrawOperands(/*grouped=*/false);
    const int64_t total = past_ + length_;
    const int64_t end = Draw(random_, 1, total);
    const Tensor addends = Random({1, heads_, length_, total}, random_);
    TestGraph g(1);
    g.Output(g.Op(
        "com.microsoft.MultiHeadAttention",
        {g.Input(Joined(q_)), g.Input(Joined(k_)), g.Input(Joined(v_)), "",
         g.Input(Int32s(Ints(batch_, end))), g.Input(addends), g.Input(past_k_), g.Input(past_v_)},
        {{"num_heads", heads_}, {"unidirectional", 1}}));
    const auto bias = [&](const Ints& at) {
      return at[3] < end ? Causal(at) + At(addends, at) : -HUGE_VAL;
    };
    Check(g, {Joined(Attended(q_, Appended(past_k_, k_), Appended(past_v_, v_), bias))});
  }
}

// As PyTorch writes grouped heads: with keys and values repeated, and the keys perhaps scaled.
TEST_F(Attention, RepeatedHeadsAreNotCopied) {
  for (int round = 0; round < 24; ++round) {
    DrawOperands(/*grouped=*/true);
    const Tensor keys = Appended(past_k_, k_);
    const Tensor values = Appended(past_v_, v_);
    const int64_t total = past_ + length_;
    const bool tiles = round % 4 == 3;  // A near miss: the heads take turns.
    TestGraph g;
    const auto repeated = [&](const Tensor& x) {
      const auto list = [&](const Ints& each) { return g.Constant(VectorOf(each)); };
      const Ints groups = tiles ? Ints{batch_, heads_ / shared_, shared_, total, size_}
                                : Ints{batch_, shared_, heads_ / shared_, total, size_};
      const std::string apart = g.Op("Unsqueeze", {g.Input(x), list({tiles ? 1 : 2})});
      return g.Op("Reshape",
                  {g.Op("Expand", {apart, list(groups)}), list({batch_, heads_, total, size_})});
    };
    const std::string scale = g.Constant(Filled({}, 1 / std::sqrt(static_cast<float>(size_))));
    const std::string transposed =
        g.Op("Transpose", {repeated(keys)}, {{"perm", Ints{0, 1, 3, 2}}});
    const std::string scores =
        Flip() ? g.Op("MatMul", {g.Input(q_), g.Op("Mul", {transposed, scale})})
               : g.Op("Mul", {g.Op("MatMul", {g.Input(q_), transposed}), scale});
    const Tensor mask = Random({batch_, Flip() ? heads_ : 1, length_, total}, random_);
    const std::string weights = g.Op("Softmax", {g.Op("Add", {scores, g.Input(mask)})});
    g.Output(g.Op("MatMul", {weights, repeated(values)}));

    Preferring kernel(kKernel);
    const Outcome outcome = g.Run({}, {.steering = &kernel});
    EXPECT_EQ(outcome.Count(kKernel), 1);
    for (const NodeReport& step : outcome.steps) {
      EXPECT_TRUE(step.kernel == kKernel || step.output_bytes == BytesOf(q_.layout())) << step.name;
    }
    const auto for_each_head = [&](const Tensor& x) {
      return !tiles ? x : Tabulate({batch_, heads_, total, size_}, [&](const Ints& at) {
        return At(x, at);
      });
    };
    const Tensor expected = Attended(q_, for_each_head(keys), for_each_head(values),
                                     [&](const Ints& at) { return At(mask, at); });
    EXPECT_EQ(Difference(expected, outcome.outputs[0], 0, 1e-5), "");
  }
}

TEST_F(Attention, WithItsOwnProjection) {
  const Tensor x = Random({2, 5, 7}, random_);
  const Tensor weights = RandomFilters({7, 3 * 2 * 4}, random_);
  const Tensor projected = Multiplied(x, weights);
  const auto part = [&](int64_t index) {
    return Tabulate({2, 2, 5, 4}, [&](const Ints& at) {
      return At(projected, {at[0], at[2], 8 * index + 4 * at[1] + at[3]});
    });
  };
  const Tensor mask = Floats({2, 5}, {1, 1, 1, 0, 0, 0, 1, 1, 1, 1});
  TestGraph g(1);
  g.Output(g.Op("com.microsoft.Attention",
                {g.Input(x), g.Constant(weights), "", g.Input(AsContiguous(mask, DType::kInt32))},
                {{"num_heads", 2}}));
  const auto bias = [&](const Ints& at) { return std::log(At(mask, {at[0], at[3]})); };
  Check(g, {Joined(Attended(part(0), part(1), part(2), bias))});
}

TEST_F(Attention, CausalLayersKeepNothingSquare) {
  constexpr int64_t kLength = 1500;
  TestGraph g;
  std::string x = g.Input(Filled({1, 1, kLength, 2}, 1));
  for (int layer = 0; layer < 3; ++layer) x = g.Op("Attention", {x, x, x}, {{"is_causal", 1}});
  g.Output(x);
  const std::unique_ptr<Model> model = g.Load();
  EXPECT_THAT(Values(model->Run(g.feeds())[0]), testing::Each(testing::DoubleNear(1, 1e-4)));
  const CacheStats stats = model->cache_stats();
  EXPECT_LT(stats.plan_bytes + stats.workspace_bytes, kLength * kLength / 2);
}

TEST_F(Attention, TheNormsOfLanguageModels) {
  const Tensor x = Scrambled({2, 3, 37}, random_);
  const Tensor skip = Random({2, 3, 37}, random_);
  const Tensor gamma = Random({37}, random_);
  const Tensor bias = Random({37}, random_);
  const Tensor sum =
      Tabulate(x.shape(), [&](const Ints& at) { return At(x, at) + At(skip, at) + At(bias, at); });
  const auto normalized = [&](bool centres) {
    return Tabulate(x.shape(), [&](const Ints& at) {
      double mean = 0;
      double square = 0;
      for (int64_t i = 0; i < 37; ++i) mean += centres ? At(sum, {at[0], at[1], i}) / 37.0 : 0;
      for (int64_t i = 0; i < 37; ++i)
        square += std::pow(At(sum, {at[0], at[1], i}) - mean, 2) / 37;
      return (At(sum, at) - mean) / std::sqrt(square + 0.5) * At(gamma, at);
    });
  };
  TestGraph g(1);
  const Attributes epsilon = {{"epsilon", 0.5F}};
  const std::vector in = {g.Input(x), g.Input(skip), g.Constant(gamma), g.Constant(bias)};
  const auto simple = g.MultiOp("com.microsoft.SkipSimplifiedLayerNormalization", in, 4, epsilon);
  AddOutputs(
      g,
      {simple[0], simple[3], g.Op("SimplifiedLayerNormalization", {g.Input(sum), in[2]}, epsilon),
       g.Op("com.microsoft.SkipLayerNormalization", {in[0], in[1], in[2], "", in[3]}, epsilon)});
  const std::vector expected = {normalized(false), sum, normalized(false), normalized(true)};
  const Outcome outcome = g.Run();
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_EQ(Difference(expected[i], outcome.outputs[i], 0, 1e-5), "") << "output " << i;
}

}  // namespace
}  // namespace sluice
