// What each pass makes of a small graph, and what it leaves alone. tests/conformance checks values.

#include <numbers>

#include "core/ops/standard/groups.h"
#include "core/ops/standard/standard.h"
#include "core/passes/fuser.h"
#include "core/passes/infer_types.h"
#include "core/passes/loading.h"
#include "core/planner/specializer.h"
#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

using testing::ElementsAre;

// "Conv", or for a group the ops in it: "(Conv Add Relu)". One with a name of its own is "[Name]".
std::string Spelling(const Computation& computation, bool outermost = true) {
  if (computation.parts.empty()) return std::string(computation.op);
  if (!computation.shown_as.empty()) return absl::StrCat("[", computation.shown_as, "]");
  std::vector<std::string> parts;
  for (const Computation& part : computation.parts) parts.push_back(Spelling(part, false));
  return outermost ? absl::StrCat("(", absl::StrJoin(parts, " "), ")") : absl::StrJoin(parts, " ");
}

class Passes : public testing::Test {
 protected:
  Passes() {
    environment_.ops = &assembly_.ops();
    environment_.contenders = assembly_.contenders();
  }

  std::string In(const Shape& shape) { return g_.Input(Filled(shape, 1)); }
  std::string Weights(const Shape& shape) { return g_.Constant(Filled(shape, 1)); }
  std::string Number(double value) { return g_.Constant(Filled({}, static_cast<float>(value))); }

  // What computes `output` from the inputs' samples, or from a first input of another shape.
  std::vector<std::string> Fused(const std::string& output, std::optional<Shape> shape = {}) {
    TestGraph whole = g_;
    whole.Output(output);
    graph_ = whole.Build();
    RemoveUnused(graph_);
    Specializer specializer(graph_, environment_, team_);
    for (const ValueId input : graph_.inputs) {
      const Tensor& sample = g_.feeds().at(graph_.values[input].name);
      specializer.BindInput(input,
                            {sample.dtype(), std::exchange(shape, {}).value_or(sample.shape())});
    }
    for (const Node& node : graph_.nodes) specializer.AddNode(node);
    typed_ = std::move(specializer).Finish(graph_.outputs);
    fuser_.Fuse(typed_, environment_);
    std::vector<std::string> spellings;
    for (const Computation& each : typed_.computations) spellings.push_back(Spelling(each));
    return spellings;
  }

  std::vector<std::string> Ops() const {
    std::vector<std::string> ops;
    for (const Node& node : graph_.nodes) ops.push_back(node.op);
    return ops;
  }

  std::string Gelu(const std::string& x, double half) {
    const std::string curve = g_.Op("Erf", {g_.Op("Div", {x, Number(std::numbers::sqrt2)})});
    return g_.Op("Mul", {g_.Op("Mul", {x, g_.Op("Add", {curve, Number(1)})}), Number(half)});
  }

  std::string LayerNorm(const std::string& x, int64_t axis) {
    const auto mean = [&](const std::string& value) {
      return g_.Op("ReduceMean", {value, g_.Constant(VectorOf(Ints{axis}))});
    };
    centred_ = g_.Op("Sub", {x, mean(x)});
    const std::string variance = mean(g_.Op("Pow", {centred_, Number(2)}));
    const std::string deviation = g_.Op("Sqrt", {g_.Op("Add", {variance, Number(1e-5)})});
    const std::string scaled = g_.Op("Mul", {g_.Op("Div", {centred_, deviation}), Weights({4})});
    return g_.Op("Add", {scaled, Weights({4})});
  }

  Assembly assembly_{{.onednn = false}, StandardOps()};
  Environment environment_;
  SerialTeam team_;
  TestGraph g_;
  Graph graph_;
  TypedGraph typed_;
  Fuser fuser_;
  std::string centred_;
};

TEST_F(Passes, GeluNeedsItsOwnConstants) {
  const std::string x = In({4});
  EXPECT_THAT(Fused(Gelu(x, 0.5)), ElementsAre("[Gelu]"));
  EXPECT_THAT(Fused(Gelu(x, 0.51)), ElementsAre("(Div Erf Add Mul Mul)"));
}

TEST_F(Passes, LayerNormNeedsTheLastAxisAndNoOtherReader) {
  const std::string x = In({4, 4});
  EXPECT_THAT(Fused(LayerNorm(x, 0)), testing::Contains("ReduceMean").Times(2));
  const std::string y = LayerNorm(x, -1);
  EXPECT_THAT(Fused(y), ElementsAre("[LayerNormalization]"));
  g_.Output(centred_);
  EXPECT_THAT(Fused(y), testing::Contains("ReduceMean").Times(2));
}

TEST_F(Passes, AnEpilogueIsABiasThenAResidualThenAClamp) {
  const std::string x = In({3, 4});
  const auto product = [&] { return g_.Op("MatMul", {x, Weights({4, 4})}); };
  const std::string biased = g_.Op("Add", {Weights({4}), product()});
  EXPECT_THAT(Fused(g_.Op("Relu", {g_.Op("Add", {biased, x})})),
              ElementsAre("(MatMul Add Add Relu)"));
  const Epilogue& epilogue = typed_.computations[0].parameters.As<ops::MatMul>()->epilogue;
  EXPECT_EQ(epilogue.bias.shape(), Shape{4});
  EXPECT_EQ(epilogue.residual.id(), typed_.inputs[0]);
  EXPECT_EQ(epilogue.clamp.value().low, 0);

  EXPECT_THAT(Fused(g_.Op("Add", {g_.Op("Relu", {product()}), x})),
              ElementsAre("(MatMul Relu)", "Add"));
  EXPECT_THAT(Fused(g_.Op("Relu", {g_.Op("Add", {product(), Weights({3, 1})})})),
              ElementsAre("MatMul", "(Add Relu)"));
}

TEST_F(Passes, AChainTakesADiamondButNothingThatItWouldRepeat) {
  const std::string x = g_.Op("Neg", {In({3, 4})});
  EXPECT_THAT(Fused(g_.Op("Mul", {x, g_.Op("Tanh", {x})})), ElementsAre("(Neg Tanh Mul)"));
  EXPECT_THAT(Fused(g_.Op("Mul", {x, g_.Op("Exp", {In({4})})})), ElementsAre("Exp", "(Neg Mul)"));
}

TEST_F(Passes, AttentionTakesWhatStandsAroundASoftmaxOfRows) {
  const std::string x = In({2, 4, 4});
  const auto attend = [&](int64_t axis) {
    const std::string scores = g_.Op("Mul", {g_.Op("MatMul", {x, x}), Number(0.5)});
    const std::string masked = g_.Op("Add", {scores, Weights({4, 4})});
    return g_.Op("MatMul", {g_.Op("Softmax", {masked}, {{"axis", axis}}), x});
  };
  EXPECT_THAT(Fused(attend(1)), ElementsAre("MatMul", "(Mul Add)", "Softmax", "MatMul"));
  EXPECT_THAT(Fused(attend(-1)), ElementsAre("[Attention]"));
  EXPECT_EQ(typed_.computations[0].parameters.As<ops::AttentionBlock>()->before.extras.size(), 2);
}

TEST_F(Passes, ADepthwiseBlockTakesThePointwiseConvolutionsAroundIt) {
  const std::string wide =
      g_.Op("Relu", {g_.Op("Conv", {In({1, 2, 9, 9}), Weights({8, 2, 1, 1})})});
  const std::string filtered = g_.Op("Conv", {wide, Weights({8, 1, 3, 3})}, {{"group", 8}});
  EXPECT_THAT(Fused(g_.Op("Conv", {filtered, Weights({2, 8, 3, 3})})),
              ElementsAre("[DepthwiseBlock]", "Conv"));
  EXPECT_THAT(Fused(g_.Op("Conv", {filtered, Weights({2, 8, 1, 1})})),
              ElementsAre("[DepthwiseBlock]"));
  const auto* block = typed_.computations[0].parameters.As<ops::DepthwiseBlock>();
  EXPECT_TRUE(block->widen && block->narrow);
}

TEST_F(Passes, ASwishIsOneFunctionThatAProductTakesInButAnotherGateIsNot) {
  const std::string x = In({3, 4});
  const auto gated = [&](const std::string& value, const std::string& op, Attributes attributes) {
    return g_.Op("Mul", {value, g_.Op(op, {value}, std::move(attributes))});
  };
  EXPECT_THAT(Fused(gated(x, "Sigmoid", {})), ElementsAre("[Swish]"));
  EXPECT_THAT(Fused(gated(x, "HardSigmoid", {{"alpha", 1.0F / 6}})), ElementsAre("[HardSwish]"));
  EXPECT_THAT(Fused(gated(x, "HardSigmoid", {})), ElementsAre("(Mul Add Clip Mul)"));
  EXPECT_THAT(Fused(g_.Op("Mul", {In({3, 4}), g_.Op("Sigmoid", {x})})),
              ElementsAre("(Sigmoid Mul)"));

  const std::string product = g_.Op("MatMul", {x, Weights({4, 4})});
  EXPECT_EQ(Fused(gated(product, "Sigmoid", {})).size(), 1);
  EXPECT_EQ(typed_.computations[0].parameters.As<ops::MatMul>()->epilogue.activation->name,
            "Swish");
  EXPECT_EQ(Fused(gated(g_.Op("Relu", {product}), "Sigmoid", {})).size(), 2);
}

TEST_F(Passes, OneSearchServesShapesThatGroupDifferently) {
  const std::string y = g_.Op("Add", {g_.Op("MatMul", {In({3, 4}), Weights({4, 4})}), In({3, 4})});
  EXPECT_THAT(Fused(y), ElementsAre("(MatMul Add)"));
  EXPECT_THAT(Fused(y, Shape{1, 4}), ElementsAre("MatMul", "Add"));
  EXPECT_EQ(fuser_.searches(), 1);
}

TEST_F(Passes, FoldingLeavesWhatFailsIsRandomOrVaries) {
  g_.Output(g_.Op("Add", {In({2}), g_.Op("Neg", {g_.Op("Abs", {Weights({2})})})}));
  g_.Output(g_.Op("Sub", {Weights({2}), Weights({3})}));
  g_.Output(g_.Op("RandomUniformLike", {Weights({2})}));
  graph_ = g_.Build();
  for (const Node& node : graph_.nodes) environment_.ops->DefinitionOf(node).Check(node);
  FoldConstants(graph_, environment_, team_);
  EXPECT_THAT(Ops(), ElementsAre("Add", "Sub", "RandomUniformLike"));
  EXPECT_THAT(Values(graph_.values[graph_.nodes[0].inputs[1]].constant.value()),
              ElementsAre(-1, -1));
}

TEST_F(Passes, BatchNormMovesIntoAConvolutionThatNothingElseReads) {
  const std::string conv = g_.Op("Conv", {In({1, 1, 4}), Weights({2, 1, 1})});
  const auto pair = [&](float a, float b) { return g_.Constant(Floats({2}, {a, b})); };
  g_.Output(g_.Op("BatchNormalization", {conv, pair(6, 8), pair(1, 2), pair(1, 3), pair(4, 16)},
                  {{"epsilon", 0.0F}}));
  graph_ = g_.Build();
  FoldBatchNorm(graph_, environment_, team_);
  ASSERT_THAT(Ops(), ElementsAre("Conv"));
  const std::vector<ValueId>& inputs = graph_.nodes[0].inputs;
  EXPECT_THAT(Values(graph_.values[inputs[1]].constant.value()), ElementsAre(3, 2));
  EXPECT_THAT(Values(graph_.values[inputs[2]].constant.value()), ElementsAre(-2, -4));

  g_.Output(conv);
  graph_ = g_.Build();
  FoldBatchNorm(graph_, environment_, team_);
  EXPECT_THAT(Ops(), ElementsAre("Conv", "BatchNormalization"));
}

TEST_F(Passes, TypesAreInferredAsFarAsTheDefinitionsGo) {
  const std::string x = In({2});
  g_.Output(g_.Op("Neg", {g_.Op("ArgMax", {x})}));
  g_.Output(g_.Op("Neg", {g_.Op("other.Op", {x})}));
  g_.Output(g_.Op("IsNaN", {g_.Op("other.Op", {x})}));
  graph_ = g_.Build();
  for (TensorSpec& spec : graph_.output_specs) spec.has_dtype = false;
  InferOutputTypes(graph_, StandardOps());
  std::vector<std::string_view> types;
  for (const TensorSpec& spec : graph_.output_specs)
    types.push_back(spec.has_dtype ? Name(spec.dtype) : "unknown");
  EXPECT_THAT(types, ElementsAre("int64", "unknown", "bool"));
}

}  // namespace
}  // namespace sluice
