// A third back end, which nothing in core/ knows of, competes like the other two.

#include "core/elementwise/copy.h"
#include "core/ops/standard/groups.h"
#include "core/ops/standard/quantization.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

// A dense layer by the plainest loop.
Kernel MakeLoop(const ops::MatMul& op, KernelBuilder& builder) {
  return [a = builder.ReadContiguous(op.a), b = builder.ReadContiguous(op.b),
          bias = builder.ReadContiguous(op.epilogue.bias), sizes = op.sizes](const Call& call) {
    for (int64_t at = 0; at < sizes.m * sizes.n; ++at) {
      float sum = bias ? call.input<float>(bias)[at % sizes.n] : 0;
      for (int64_t k = 0; k < sizes.k; ++k) {
        sum += call.input<float>(a)[at / sizes.n * sizes.k + k] *
               call.input<float>(b)[k * sizes.n + at % sizes.n];
      }
      call.output<float>()[at] = sum;
    }
  };
}

class ThirdBackEnd : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  void OfferLoop(double nanoseconds,
                 std::function<Kernel(const ops::MatMul&, KernelBuilder&)> make = MakeLoop) {
    const auto estimate = [this, nanoseconds](const ops::MatMul& op) -> Estimate {
      types_seen_.push_back(op.b.dtype());
      if (op.epilogue.clamp || op.epilogue.residual) return Decline("it adds a bias at most");
      return {.call_ns = nanoseconds};
    };
    third_.Offer<ops::MatMul>({.name = "loop",
                               .estimate = estimate,
                               .make = std::move(make),
                               .traits = {.widens = true}});
  }

  Outcome Run(const TestGraph& g) const { return g.Run({}, {.more_backends = {&third_}}); }

  static TestGraph DenseLayer(DType dtype = DType::kFloat32) {
    TestGraph g;
    const auto typed = [&](const Tensor& values) { return AsContiguous(values, dtype); };
    const std::string product = g.Op("MatMul", {g.Input(typed(Floats({1, 2}, {1, 2}))),
                                                g.Constant(typed(Floats({2, 2}, {1, 2, 3, 4})))});
    g.Output(g.Op("Add", {product, g.Constant(typed(Floats({2}, {10, 20})))}));
    return g;
  }

  Backend third_{"third", "the third"};
  std::vector<DType> types_seen_;
};

TEST_F(ThirdBackEnd, WinsWhereItIsCheapestAndTakesAFusedGroup) {
  OfferLoop(0);
  const Outcome outcome = Run(DenseLayer());
  EXPECT_THAT(Values(outcome.outputs[0]), ElementsAre(17, 30));
  ASSERT_EQ(outcome.steps.size(), 1);
  const NodeReport& step = outcome.steps[0];
  EXPECT_EQ(step.backend, "third");
  EXPECT_EQ(step.candidates.at(0).kernel, "loop");
  EXPECT_THAT(step.candidates, Contains(Field(&CandidateReport::kernel, "packed matmul")));
  EXPECT_THAT(step.reason, HasSubstr("0.0 us with the third"));
}

TEST_F(ThirdBackEnd, LosesWithItsCostShown) {
  OfferLoop(5e6);
  const NodeReport step = Run(DenseLayer()).steps.at(0);
  EXPECT_EQ(step.backend, "stock");
  const auto loser = std::ranges::find(step.candidates, "third", &CandidateReport::backend);
  ASSERT_NE(loser, step.candidates.end());
  EXPECT_EQ(loser->cost, 5000);
}

TEST_F(ThirdBackEnd, GetsTheNodesOfAFusionThatItBeats) {
  OfferLoop(0);
  TestGraph g;
  const std::string x = g.Input(Filled({64, 64}, 1));
  g.Output(g.Op("MatMul", {g.Op("Softmax", {g.Op("MatMul", {x, x})}), x}));
  EXPECT_EQ(g.Run({}).Count("attention by blocks"), 1);
  const Outcome outcome = Run(g);
  EXPECT_THAT(Values(outcome.outputs[0]), Each(1));
  EXPECT_EQ(outcome.Count("loop"), 2);
  EXPECT_THAT(outcome.steps.back().candidates,
              Contains(Field(&CandidateReport::kernel, "attention by blocks")));
}

TEST_F(ThirdBackEnd, PassesTheNodeOnIfItCannotBeMade) {
  OfferLoop(0, [](const ops::MatMul& op, KernelBuilder& builder) -> Kernel {
    builder.ReadContiguous(op.b);  // Which must not reach the next candidate.
    throw std::bad_alloc();
  });
  const Outcome outcome = Run(DenseLayer());
  EXPECT_THAT(Values(outcome.outputs[0]), ElementsAre(17, 30));
  EXPECT_EQ(outcome.BackendOf("MatMul"), "stock");
  EXPECT_THAT(outcome.steps[0].reason, HasSubstr("the third declines: it could not be made"));
}

TEST_F(ThirdBackEnd, AGroupThatNobodyCanMakeRunsAsItsParts) {
  third_.Offer<ops::DepthwiseBlock>(
      {.name = "broken",
       .estimate = [](const ops::DepthwiseBlock&) { return Estimate(); },
       .make = [](const ops::DepthwiseBlock&, KernelBuilder&) -> Kernel { Invalid("no luck"); }});
  TestGraph g;
  const std::string x = g.Op("Neg", {g.Input(Filled({1, 2, 3, 3}, -1))});
  const std::string filtered =
      g.Op("Conv", {x, g.Constant(Filled({2, 1, 1, 1}, 3))}, {{"group", 2}});
  g.Output(g.Op("Add", {g.Op("Conv", {filtered, g.Constant(Filled({2, 2, 1, 1}, 5))}), x}));
  g.Output(g.Op("Abs", {x}));
  const Outcome outcome = Run(g);
  EXPECT_THAT(Values(outcome.outputs[0]), Each(31));
  EXPECT_THAT(Values(outcome.outputs[1]), Each(1));
  EXPECT_THAT(outcome.steps, Contains(Field(&NodeReport::candidates,
                                            Contains(Field(&CandidateReport::declined,
                                                           "it could not be made: no luck")))));
}

TEST_F(ThirdBackEnd, SeesHalfPrecisionAndAsksForFloat32) {
  OfferLoop(0);
  const Outcome outcome = Run(DenseLayer(DType::kFloat16));
  EXPECT_THAT(types_seen_, Each(DType::kFloat16));
  EXPECT_EQ(outcome.Count("loop"), 1);
  EXPECT_EQ(outcome.outputs[0].dtype(), DType::kFloat16);
  EXPECT_THAT(Values(outcome.outputs[0]), ElementsAre(17, 30));
}

TEST_F(ThirdBackEnd, SeesQuantisedOperandsWithTheirScales) {
  const auto make = [](const ops::QuantizedMatMul& op, KernelBuilder& builder) -> Kernel {
    const double scale =
        op.left.scale.number() * op.right.scale.number() / op.result.scale.number();
    return
        [scale, a = builder.Read(op.product.a), b = builder.Read(op.product.b)](const Call& call) {
          *call.output<int8_t>() =
              static_cast<int8_t>(*call.input<int8_t>(a) * *call.input<int8_t>(b) * scale);
        };
  };
  third_.Offer<ops::QuantizedMatMul>(
      {.name = "one byte", .estimate = [](const auto&) { return Estimate(); }, .make = make});
  TestGraph g;
  const auto byte = [](const Shape& shape, float value) {
    return AsContiguous(Filled(shape, value), DType::kInt8);
  };
  const auto scale = [&](float value) { return g.Constant(Filled({}, value)); };
  const std::string zero = g.Constant(byte({}, 0));
  g.Output(
      g.Op("QLinearMatMul", {g.Input(byte({1, 1}, 100)), scale(0.5), zero,
                             g.Constant(byte({1, 1}, -8)), scale(0.25), zero, scale(2), zero}));
  EXPECT_THAT(Values(g.Run({}).outputs[0]), ElementsAre(-50));
  const Outcome outcome = Run(g);
  EXPECT_THAT(Values(outcome.outputs[0]), ElementsAre(-50));
  EXPECT_THAT(outcome.steps, ElementsAre(Field(&NodeReport::kernel, "one byte")));
}

}  // namespace
}  // namespace sluice
