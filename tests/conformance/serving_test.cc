// What a stream of requests costs in plans, copies and memory, and the caller's output buffers.

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Tensor Int32s(const Ints& values) { return AsContiguous(VectorOf(values), DType::kInt32); }

// The first `rows` of a cache, [batch, heads, rows, size].
Tensor StartOf(const Tensor& cache, int64_t rows) {
  Layout layout = cache.layout();
  layout.shape[2] = rows;
  return ViewOf(cache, {layout});
}

class Serving : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  std::mt19937 random_{0};
};

TEST_F(Serving, ABufferMayHaveAnyStridesAndOverlapAnInput) {
  TestGraph g;
  const std::string x = g.Input(Filled({2, 2}, 0));
  const std::string product = g.Op("MatMul", {x, x});
  const std::string negated = g.Op("Neg", {g.Op("Transpose", {x})});
  for (const std::string& output : {product, negated}) g.Output(output);
  const std::unique_ptr<Model> model = g.Load();
  for (const bool overlaps : {false, true, false}) {
    const Tensor input = Floats({2, 2}, {1, 2, 3, 4});
    const Tensor first = overlaps ? input : Filled({2, 2}, 0);
    const Tensor second = ViewOf(Filled({12}, 0), {{DType::kFloat32, {2, 2}, {2, 6}}});
    const auto outputs = model->Run({{x, input}}, {.out = {{product, first}, {negated, second}}});
    EXPECT_THAT(Values(first), ElementsAre(7, 10, 15, 22));
    EXPECT_THAT(Values(second), ElementsAre(-1, -3, -2, -4));
    EXPECT_EQ(outputs[0].data(), first.data());
  }
}

TEST_F(Serving, ABadBufferIsNamed) {
  TestGraph g;
  const std::string y = g.Op("Neg", {g.Input(Filled({2}, 1))});
  g.Output(y);
  const std::unique_ptr<Model> model = g.Load();
  const auto refusal = [&](const std::string& name, const Tensor& buffer, std::string_view why) {
    EXPECT_THAT([&] { model->Run(g.feeds(), {.out = {{name, buffer}}}); },
                ThrowsMessage<Error>(HasSubstr(why)));
  };
  refusal("z", Filled({2}, 0), "no output named 'z'");
  refusal(y, Filled({3}, 0), "is float32[3]: expected float32[2]");
  refusal(y, Int32s({0, 0}), "is int32[2]: expected float32[2]");
  refusal(y, ViewOf(Filled({1}, 0), {{DType::kFloat32, {2}, {0}}}), "overlaps itself");
}

// Layers of GroupQueryAttention, or of Concat as exporters write it, each with a cache of its own.
class Decoder {
 public:
  static constexpr int kLayers = 4;

  explicit Decoder(bool grouped) : g_(grouped ? 1 : kNewestOpset) {
    std::string x = token_ = g_.Input(Filled({1, 1, 8}, 0));
    last_ = g_.Input(Int32s({0}));
    total_ = g_.Input(Int32s({0}));
    for (int cache = 0; cache < 2 * kLayers; ++cache)
      pasts_.push_back(g_.Sequence(Filled({1, 2, 0, 4}, 0)));
    for (size_t key = 0; key < pasts_.size(); key += 2) {
      const std::vector<std::string> results =
          grouped ? g_.MultiOp("com.microsoft.GroupQueryAttention",
                               {x, x, x, pasts_[key], pasts_[key + 1], last_, total_}, 3,
                               {{"kv_num_heads", 2}, {"num_heads", 2}})
                  : Exported(x, key);
      x = results[0];
      presents_.insert(presents_.end(), results.begin() + 1, results.end());
    }
    g_.Output(x);
    for (const std::string& present : presents_) g_.Output(present);
  }

  std::unique_ptr<Model> Load() const { return g_.Load({}); }

  Feeds FeedsFor(const Tensor& token, std::span<const Tensor> caches, int64_t past) const {
    Feeds feeds = {{token_, token}, {last_, Int32s({past})}, {total_, Int32s({past + 1})}};
    for (size_t i = 0; i < pasts_.size(); ++i) feeds[pasts_[i]] = StartOf(caches[i], past);
    return feeds;
  }

  RunOptions Into(std::span<const Tensor> caches, int64_t past) const {
    RunOptions options;
    for (size_t i = 0; i < pasts_.size(); ++i)
      options.out[presents_[i]] = StartOf(caches[i], past + 1);
    return options;
  }

 private:
  std::vector<std::string> Exported(const std::string& x, size_t key) {
    const auto reshaped = [&](const std::string& value, const Ints& shape) {
      return g_.Op("Reshape", {value, g_.Constant(VectorOf(shape))});
    };
    const std::string heads = reshaped(x, {1, 2, 1, 4});
    const std::string keys = g_.Op("Concat", {pasts_[key], heads}, {{"axis", 2}});
    const std::string values = g_.Op("Concat", {pasts_[key + 1], heads}, {{"axis", 2}});
    const std::string scores =
        g_.Op("MatMul", {heads, g_.Op("Transpose", {keys}, {{"perm", Ints{0, 1, 3, 2}}})});
    return {reshaped(g_.Op("MatMul", {g_.Op("Softmax", {scores}), values}), {1, 1, 8}), keys,
            values};
  }

  TestGraph g_;
  std::string token_, last_, total_;
  std::vector<std::string> pasts_, presents_;
};

TEST_F(Serving, ACacheGrowsInPlace) {
  constexpr int64_t kTokens = 6;
  for (const bool grouped : {true, false}) {
    const Decoder decoder(grouped);
    const std::unique_ptr<Model> copying = decoder.Load();
    const std::unique_ptr<Model> in_place = decoder.Load();
    std::vector<Tensor> caches(size_t{2} * Decoder::kLayers);
    for (Tensor& cache : caches) cache = Filled({1, 2, kTokens, 4}, NAN);
    std::vector<Tensor> copies = caches;
    for (int64_t past = 0; past < kTokens; ++past) {
      const Tensor token = Random({1, 1, 8}, random_);
      const std::vector<Tensor> expected = copying->Run(decoder.FeedsFor(token, copies, past));
      copies.assign(expected.begin() + 1, expected.end());

      RunOptions options = decoder.Into(caches, past);
      options.observer = [&](const NodeEvent& event) {
        if (event.node.op == "Copy" && past > 0) {
          EXPECT_LE(event.node.output_bytes, 32) << event.node.name << " copies more than a token";
        }
      };
      const std::vector<Tensor> outputs =
          in_place->Run(decoder.FeedsFor(token, caches, past), options);
      for (size_t i = 0; i < outputs.size(); ++i)
        ASSERT_EQ(Difference(expected[i], outputs[i], 0, 1e-6), "") << past << ", output " << i;
      EXPECT_EQ(outputs[1].data(), caches[0].data());
    }
  }
}

TEST_F(Serving, ATokenPlansOneLayerForAll) {
  for (const bool grouped : {true, false}) {
    const Decoder decoder(grouped);
    const std::unique_ptr<Model> model = decoder.Load();
    const std::vector caches(size_t{2} * Decoder::kLayers, Filled({1, 2, 9, 4}, 1));
    const auto stats_after = [&](int64_t past) {
      model->Run(decoder.FeedsFor(Filled({1, 1, 8}, 1), caches, past));
      return model->cache_stats();
    };
    const CacheStats before = stats_after(3);
    const CacheStats after = stats_after(4);
    EXPECT_EQ(after.misses - before.misses, 1);
    EXPECT_GE(after.hits - before.hits, Decoder::kLayers - 1);
  }
}

// Each layer extends its cache and scales the scores, the last two by other factors.
TEST_F(Serving, LayersThatDifferInAConstantShareNoPlan) {
  TestGraph g;
  std::string x = g.Input(Filled({1, 1}, 1));
  std::vector<std::string> presents;
  double expected = 1;
  for (const float scale : {1.0F, 1.0F, 2.0F, -1.0F}) {
    const std::string all = g.Op("Concat", {g.Sequence(Filled({1, 1}, 0)), x}, {{"axis", 0}});
    const std::string scores =
        g.Op("Mul", {g.Op("Transpose", {all}), g.Constant(Filled({}, scale))});
    x = g.Op("Neg", {g.Op("MatMul", {g.Op("Softmax", {scores}), all})});
    presents.push_back(all);
    expected /= -1 - std::exp(-scale * expected);
  }
  g.Output(x);
  for (const std::string& present : presents) g.Output(present);
  const std::unique_ptr<Model> model = g.Load();
  EXPECT_NEAR(Values(model->Run(g.feeds())[0])[0], expected, 1e-6);
  EXPECT_GT(model->cache_stats().hits, 0);
}

TEST_F(Serving, ArithmeticOnShapesIsSharedOnlyWhereItIsEqual) {
  TestGraph g;
  const std::string a = g.Input(Filled({2, 3}, 0));
  const std::string b = g.Input(Filled({3, 2}, 0));
  const auto size = [&](const std::string& x, int64_t start, int64_t index) {
    return g.Op("Gather",
                {g.Op("Shape", {x}, {{"start", start}}), g.Constant(VectorOf(Ints{index}))});
  };
  g.Output(g.Op("Concat",
                {size(a, 0, 0), size(b, 0, 0), size(a, 1, 0), size(a, 0, 1), size(a, 0, 0)},
                {{"axis", 0}}));
  EXPECT_THAT(Values(g.Run().outputs[0]), ElementsAre(2, 3, 3, 3, 2));
}

// It sums the rows of a table, which it passes on unchanged. `op` reads one, Gather or Slice.
Attributes SummingLoop(const std::string& op) {
  GraphBuilder body;
  for (const char* name : {"i", "go", "table", "sum"}) body.AddInput({name});
  body.AddConstant("zero", VectorOf(Ints{0}));
  body.AddConstant("one", VectorOf(Ints{1}));
  body.AddNode({.op = "Add"}, {"i", "zero"}, {"start"});
  body.AddNode({.op = "Add"}, {"i", "one"}, {"end"});
  std::vector<std::string> inputs = {"table", "start"};
  if (op == "Slice") inputs.emplace_back("end");
  body.AddNode({.op = op}, inputs, {"row"});
  body.AddNode({.op = "Add"}, {"sum", "row"}, {"more"});
  body.AddNode({.op = "Identity"}, {"table"}, {"same"});
  for (const char* name : {"go", "same", "more"}) body.AddOutput({name});
  return {{"body", std::make_shared<const Graph>(std::move(body).BuildSubgraph())}};
}

TEST_F(Serving, ALoopPlansItsBodyOnceAndCopiesNothingThatPassesThrough) {
  const Tensor table = Tabulate({50, 3}, [](const Ints& at) { return at[0]; });
  for (const char* op : {"Gather", "Slice"}) {
    TestGraph g;
    const std::vector<std::string> inputs = {g.Input(Tensor::Scalar<int64_t>(50)), "",
                                             g.Input(table), g.Input(Filled({1, 3}, 0))};
    g.Output(g.MultiOp("Loop", inputs, 2, SummingLoop(op))[1]);
    const std::unique_ptr<Model> model = g.Load();
    const Outcome outcome = Observe(*model, g.feeds());
    EXPECT_THAT(Values(outcome.outputs[0]), Each(49 * 50 / 2));
    for (const NodeReport& step : outcome.steps) EXPECT_LE(step.output_bytes, 12) << step.name;
    EXPECT_LE(model->cache_stats().misses, 3) << op;
  }
}

TEST_F(Serving, AHugeViewInALoopIsRefused) {
  GraphBuilder body;
  for (const char* name : {"i", "go", "shape"}) body.AddInput({name});
  body.AddNode({.op = "Expand"}, {"i", "shape"}, {"huge"});
  body.AddNode({.op = "ReduceMax"}, {"huge"}, {"next"});
  for (const char* name : {"go", "next"}) body.AddOutput({name});
  TestGraph g;
  g.Output(g.Op("Loop",
                {g.Input(Tensor::Scalar<int64_t>(1)), "", g.Input(VectorOf(Ints{1LL << 44}))},
                {{"body", std::make_shared<const Graph>(std::move(body).BuildSubgraph())}}));
  EXPECT_TRUE(absl::IsResourceExhausted(Catching([&] { g.Run(); })));
}

TEST_F(Serving, ACycleOfManyShapesIsPlannedOnce) {
  TestGraph g;
  const std::string x = g.Input(Filled({1}, 0));
  g.Output(g.Op("Neg", {x}));
  const std::unique_ptr<Model> model = g.Load({.threads = 1});
  for (int64_t run = 0; run < 2200; ++run) model->Run({{x, Filled({1 + run % 1100}, 1)}});
  EXPECT_EQ(model->cache_stats().misses, 1100);
}

TEST_F(Serving, WhatIsFoldedFromAShapeCountsAgainstTheCeiling) {
  constexpr int64_t kCeiling = 1 << 20;
  TestGraph g;
  const std::string x = g.Input(Filled({1}, 0));
  const std::string length = g.Op("Shape", {x});
  const std::string square = g.Op("Concat", {length, length}, {{"axis", 0}});
  const std::string mask = g.Op("Trilu", {g.Op("Expand", {g.Constant(Filled({}, 1)), square})});
  g.Output(g.Op("MatMul", {x, mask}));
  const std::unique_ptr<Model> model = g.Load({.cache_bytes = kCeiling});
  for (int64_t size = 200; size < 240; ++size) {
    EXPECT_EQ(Values(model->Run({{x, Filled({size}, 1)}})[0]).back(), size);
    const CacheStats stats = model->cache_stats();
    EXPECT_GE(stats.plan_bytes, 4 * size * size);
    EXPECT_LE(std::max(stats.plan_bytes, stats.packed_weight_bytes), kCeiling);
  }
}

TEST_F(Serving, SetsOfOverriddenWeightsAreEvicted) {
  constexpr int64_t kCeiling = 1 << 20;
  constexpr int kWeights = 6;
  const auto read = [] {
    GraphBuilder builder;
    std::vector<std::string> negated;
    for (int i = 0; i < kWeights; ++i) {
      const std::string name = absl::StrCat("w", i);
      builder.AddInput({name});
      builder.AddConstant(name, Filled({10'000}, 0));
      builder.AddNode({.op = "Neg"}, {name}, {negated.emplace_back("-" + name)});
    }
    builder.AddNode({.op = "Sum"}, negated, {"y"});
    builder.AddOutput({"y"});
    return std::move(builder).Build();
  };
  Model model(read, {.cache_bytes = kCeiling});
  for (int set = 1; set < 1 << kWeights; ++set) {
    Feeds feeds;
    for (int i = 0; i < kWeights; ++i) {
      if ((set >> i) % 2 == 1) feeds[absl::StrCat("w", i)] = Filled({10'000}, 1);
    }
    EXPECT_EQ(Values(model.Run(feeds)[0])[0], -std::ssize(feeds));
    EXPECT_LE(model.cache_stats().plan_bytes, kCeiling);
  }
  EXPECT_GT(model.cache_stats().evictions, 0);
}

TEST_F(Serving, AStopEndsPlanning) {
  // It asks for the stop while the first of the steps is being made.
  class Stopping final : public Steering {
   public:
    void Steer(Computation& /*computation*/) override {}
    Kernel Watch(Kernel kernel, const Computation& /*computation*/, const Offer& /*offer*/,
                 bool /*is_copy*/) override {
      ++made;
      source.request_stop();
      return kernel;
    }

    int made = 0;
    std::stop_source source;
  } stopping;
  TestGraph g;
  std::string x = g.Input(Filled({4}, 1));
  for (int layer = 0; layer < 10; ++layer) x = g.Op("Softmax", {x});
  g.Output(x);
  const std::unique_ptr<Model> model = g.Load({}, {.steering = &stopping});
  const RunOptions options = {.limits = {.stop = stopping.source.get_token()}};
  EXPECT_TRUE(absl::IsCancelled(Catching([&] { model->Run(g.feeds(), options); })));
  EXPECT_EQ(stopping.made, 1);
  EXPECT_THAT(Values(model->Run(g.feeds())[0]), Each(0.25));
}

}  // namespace
}  // namespace sluice
