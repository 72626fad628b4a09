// Ops that sort or filter.

#include "core/ops/standard/selections.h"

#include <cmath>

#include "core/ops/standard/families.h"

namespace sluice {
namespace {

ops::TopK InferTopK(const TypedNode& node, Operand data, Operand count) {
  const int64_t axis = node.Axis(data);
  const int64_t k = count ? count.integer() : node.Int("k");
  Shape shape = data.shape();
  Require(k >= 0 && k <= shape[axis], "k is ", k, ": expected 0 to ", shape[axis]);
  shape[axis] = k;
  return {.outputs = {{data.dtype(), shape}, {DType::kInt64, shape}},
          .data = data,
          .axis = axis,
          .k = k,
          .largest = node.GetOr<int64_t>("largest", 1) != 0};
}

ops::NonZero InferNonZero(const TypedNode& /*node*/, Operand data) { return {data}; }

std::optional<int64_t> AxisIfAny(const TypedNode& node, Operand data) {
  return node.Has("axis") ? std::optional(node.Axis(data)) : std::nullopt;
}

ops::Compress InferCompress(const TypedNode& node, Operand data, Operand condition) {
  condition.RequireType(kBools);
  condition.RequireRank(1);
  return {.data = data, .condition = condition, .axis = AxisIfAny(node, data)};
}

ops::Unique InferUnique(const TypedNode& node, Operand data) {
  return {.data = data, .axis = AxisIfAny(node, data), .sorted = node.Flag("sorted")};
}

// An empty tensor counts as left out, as in ONNX's reference.
bool IsGiven(Operand setting) { return setting && setting.size() > 0; }

ops::NonMaxSuppression InferNonMaxSuppression(const TypedNode& node, Operand boxes, Operand scores,
                                              Operand most, Operand overlap, Operand threshold) {
  scores.RequireRank(3);
  boxes.RequireShape({scores.shape()[0], scores.shape()[2], 4});
  return {
      .boxes = boxes,
      .scores = scores,
      .most_per_class = IsGiven(most) ? most.integer() : 0,
      .most_overlap = static_cast<float>(IsGiven(overlap) ? overlap.number() : 0),
      .score_threshold = static_cast<float>(IsGiven(threshold) ? threshold.number() : -HUGE_VAL),
      .centred = node.Flag("center_point_box")};
}

}  // namespace

void DefineSelections(OpRegistry& ops) {
  ops.Define("TopK")
      .Input("X", kNumbers)
      .Input("K", kReadsValues | Since(10))
      .Output("Values")
      .Output("Indices", DType::kInt64)
      .Attribute("axis", -1)
      .Attribute("k", AttributeKind::kInt, kRequired | Before(10))
      .Attribute("largest", 1, Since(11))
      .Attribute("sorted", 1, Since(11))  // 0 allows any order, the sorted one included.
      .Rule(InferTopK);
  ops.Define("NonZero", 9).Input("X").Output("Y", DType::kInt64).Rule(InferNonZero).SizedByData();
  ops.Define("Compress", 9)
      .Input("input", kTensorTypes)
      .Input("condition")
      .Output("output")
      .Attribute("axis", AttributeKind::kInt)
      .Rule(InferCompress)
      .SizedByData();
  ops.Define("Unique", 11)
      .Input("X", kAllTypes | kStrings)
      .Output("Y")
      .Output("indices", DType::kInt64, kOptional)
      .Output("inverse_indices", DType::kInt64, kOptional)
      .Output("counts", DType::kInt64, kOptional)
      .Attribute("axis", AttributeKind::kInt)
      .Attribute("sorted", 1)
      .Rule(InferUnique)
      .SizedByData();
  ops.Define("NonMaxSuppression", 10)
      .Input("boxes", DTypeSet{DType::kFloat32})
      .Input("scores")
      .Input("max_output_boxes_per_class", kOptional)
      .Input("iou_threshold", kOptional)
      .Input("score_threshold", kOptional)
      .Output("selected_indices", DType::kInt64)
      .Attribute("center_point_box", 0)
      .Rule(InferNonMaxSuppression)
      .SizedByData();
}

}  // namespace sluice
