#include "core/ops/definition.h"

#include "gmock/gmock.h"

namespace sluice {
namespace {

using testing::HasSubstr;

// In opset 11 it gains an input in the middle, and an attribute changes its default.
OpDefinition Example() {
  return OpDefinition("Example", 9)
      .Input("x", kFloats)
      .Input("region", kOptional | Since(11))
      .Input("scales")
      .Output("y", {.attribute = "to", .input = "region"})
      .Attribute("axis", 1, Before(11))
      .Attribute("axis", -1, Since(11))
      .Attribute("mode", "nearest")
      .Attribute("size", AttributeKind::kInt, kRequired | Since(13))
      .Attribute("to", 0);
}

std::string ErrorOf(int opset, std::vector<ValueId> inputs, Attributes attributes = {}) {
  const Node node = {
      .opset = opset, .attributes = std::move(attributes), .inputs = std::move(inputs)};
  return std::string(Catching([&] { Example().Check(node); }).message());
}

TEST(Definition, ChecksANodeAgainstItsOwnOpset) {
  EXPECT_EQ(ErrorOf(10, {0, 1}, {{"__by_a_tool", 1}}), "");
  EXPECT_EQ(ErrorOf(6, {0, 1}), "") << "an earlier opset is read as the first";
  EXPECT_EQ(ErrorOf(11, {0, kAbsent, 1}), "");
  EXPECT_EQ(ErrorOf(11, {0, 1}), "the input scales is missing");
  EXPECT_EQ(ErrorOf(10, {0, 1, 2}), "it has 3 inputs: expected at most 2");
  EXPECT_EQ(ErrorOf(13, {0, 1, 2}), "the attribute 'size' is missing");
  EXPECT_EQ(ErrorOf(10, {0, 1}, {{"size", 1}}),
            "the attribute 'size' is unknown: in opset 10, Example has axis, mode, to");
  EXPECT_THAT(ErrorOf(10, {0, 1}, {{"axis", 1.5F}}), HasSubstr("a float, expected an integer"));
}

TEST(Definition, GivesOperandsByNameAndDefaultsByOpset) {
  const OpDefinition definition = Example();
  const TypedValue x = {{DType::kFloat32, {2, 3, 4}}};
  const TypedValue scales = {{DType::kFloat32, {3}}};
  const Node old = {.opset = 10, .attributes = {{"mode", ""}}, .inputs = {0, 1}};
  const TypedNode node(definition, old, std::array{&x, &scales});
  EXPECT_FALSE(node.operands()[1]);
  EXPECT_EQ(node.operands()[2], Operand(&scales));
  EXPECT_EQ(node.Axis(node.operands()[0]), 1);
  EXPECT_EQ(node.Choice("mode", {"linear", "nearest"}), 1);
  EXPECT_EQ(Catching([&] { node.operands()[2].RequireRank(2); }).message(),
            "the input scales has the shape [3]: expected rank 2");

  const Node recent = {.opset = 11};
  EXPECT_EQ(TypedNode(definition, recent).Axis(Operand(&x)), 2);
}

TEST(Definition, TakesAnOutputsTypeFromTheFirstSourceThatTheNodeHas) {
  const std::array<std::optional<DType>, 3> types = {DType::kFloat16, DType::kInt8, DType::kBool};
  Node node = {.opset = 11, .inputs = {0, kAbsent, 2}};
  EXPECT_EQ(Example().TypeOfOutput(node, 0, types), DType::kFloat16);
  node.inputs[1] = 1;
  EXPECT_EQ(Example().TypeOfOutput(node, 0, types), DType::kInt8);
  node.attributes = {{"to", 7}};
  EXPECT_EQ(Example().TypeOfOutput(node, 0, types), DType::kInt64);
}

}  // namespace
}  // namespace sluice
