// Ops that a user adds to a session.

#include "absl/strings/match.h"
#include "core/ops/compose.h"
#include "core/ops/standard/standard.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<CustomKernel> MakeScale(const CustomNode& node, Team& /*team*/) {
  return [count = Product(node.inputs[0].shape),
          factor = std::get<float>(node.attributes.at("factor"))](const CustomCall& call) {
    if (factor == 0) return absl::InvalidArgumentError("the factor is 0");
    for (int64_t i = 0; i < count; ++i)
      static_cast<float*>(call.outputs[0])[i] =
          factor * static_cast<const float*>(call.inputs[0])[i];
    return absl::OkStatus();
  };
}

CustomOp Scale() {
  return {.domain = "test",
          .name = "Scale",
          .infer = [](const CustomNode& node) { return node.inputs; },
          .stock = MakeScale,
          .onednn = MakeScale};
}

Outcome RunScale(std::vector<CustomOp> ops, float factor = 2) {
  TestGraph g;
  g.Output(g.Op("test.Scale", {g.Op("Transpose", {g.Input(Floats({2, 2}, {1, 2, 3, 4}))})},
                {{"factor", factor}}));
  return g.Run({.custom_ops = std::move(ops)});
}

std::string ErrorOf(std::vector<CustomOp> ops, float factor = 2) {
  return std::string(Catching([&] { RunScale(std::move(ops), factor); }).message());
}

TEST(CustomOps, GetContiguousOperandsAndFollowTheSwitch) {
  const Outcome outcome = RunScale({Scale()});
  EXPECT_THAT(Values(outcome.outputs[0]), ElementsAre(2, 6, 4, 8));
  EXPECT_EQ(outcome.BackendOf("test.Scale"), ForcedBackend());
}

TEST(CustomOps, MayDeclineOneDnn) {
  CustomOp op = Scale();
  op.onednn = [](const CustomNode&, Team&) { return absl::UnimplementedError("too small"); };
  const NodeReport step = RunScale({op}).steps.back();
  EXPECT_EQ(step.backend, "stock");
  EXPECT_THAT(step.reason, HasSubstr(OneDnnIsOn() ? "too small" : "oneDNN is"));
}

TEST(CustomOps, OutrankABuiltInOpOfTheirName) {
  OpRegistry builtin = StandardOps();
  builtin.Define("test.Scale")
      .Input("x")
      .Output("y")
      .Attribute("factor", 1.0F)
      .Expand([](const TypedNode&, Operand x) { return Apply("Neg", {x}); });
  TestGraph g;
  g.Output(g.Op("test.Scale", {g.Input(Filled({1}, 1))}, {{"factor", 3.0F}}));
  EXPECT_THAT(Values(g.Run({}, {.ops = &builtin}).outputs[0]), ElementsAre(-1));
  EXPECT_THAT(Values(g.Run({.custom_ops = {Scale()}}, {.ops = &builtin}).outputs[0]),
              ElementsAre(3));
}

TEST(CustomOps, AFailureOfTheirOneDnnKernelIsTheUsersToSee) {
  CustomOp op = Scale();
  op.onednn = [](const CustomNode&, Team&) { return absl::InternalError("broken"); };
  EXPECT_EQ(absl::StrContains(ErrorOf({op}), "broken"), OneDnnIsOn());
}

TEST(CustomOps, ErrorsNameTheirCause) {
  EXPECT_THAT(ErrorOf({}), HasSubstr("the op test.Scale"));
  EXPECT_THAT(ErrorOf({Scale(), Scale()}), HasSubstr("registered twice"));
  EXPECT_THAT(ErrorOf({Scale()}, 0), HasSubstr("(test.Scale): the factor is 0"));
  EXPECT_THAT(ErrorOf({{.name = "Relu"}}), HasSubstr("a domain of its own"));
  EXPECT_THAT(ErrorOf({{.domain = "test", .name = "Scale"}}), HasSubstr("needs both"));

  CustomOp op = Scale();
  op.infer = [](const CustomNode&) { return std::vector<CustomNode::Type>{{.shape = {-1}}}; };
  EXPECT_THAT(ErrorOf({op}), HasSubstr("negative size"));
}

}  // namespace
}  // namespace sluice
