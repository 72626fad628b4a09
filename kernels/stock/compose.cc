#include "kernels/stock/compose.h"

#include "core/elementwise/copy.h"
#include "core/graph/onnx_types.h"
#include "core/tensor/storage.h"

namespace sluice {

Ref Apply(std::string_view op, const std::vector<Ref>& inputs, Attributes attributes) {
  std::vector<ValueId> ids;
  ids.reserve(inputs.size());
  for (const Ref input : inputs) ids.push_back(input.id);
  Emitter* graph = inputs.front().graph;
  return {graph, graph->Emit(op, std::move(ids), std::move(attributes), 1)[0]};
}

Ref Scalar(Ref like, double value) {
  return {like.graph, like.graph->AddConstant(AsContiguous(Tensor::Scalar(value), like.dtype()))};
}

Ref List(Ref like, const Ints& values) {
  return {like.graph, like.graph->AddConstant(VectorOf(values))};
}

Ref Cast(Ref x, DType dtype) {
  return x.dtype() == dtype ? x : Apply("Cast", {x}, {{"to", OnnxCode(dtype)}});
}

Ref Reshape(Ref x, const Shape& shape) {
  return x.shape() == shape ? x : Apply("Reshape", {x, List(x, shape)}, {{"allowzero", 1}});
}

Ref Transpose(Ref x, Ints order) { return Apply("Transpose", {x}, {{"perm", std::move(order)}}); }

Ref Expand(Ref x, const Shape& shape) {
  return x.shape() == shape ? x : Apply("Expand", {x, List(x, shape)});
}

Ref Slice(Ref x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  return Apply(
      "Slice", {x},
      {{"starts", Ints{start}}, {"ends", Ints{stop}}, {"axes", Ints{axis}}, {"steps", Ints{step}}});
}

Ref Concat(const std::vector<Ref>& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : Apply("Concat", parts, {{"axis", axis}});
}

Ref MatMul(Ref a, Ref b) { return Apply("MatMul", {a, b}); }

Ref Where(Ref condition, Ref chosen, Ref other) {
  return Apply("Where", {condition, chosen, other});
}

Ref Reduce(std::string_view op, Ref x, const Ints& axes) {
  return axes.empty() ? x : Apply(op, {x}, {{"axes", axes}});
}

Ref AlongAxis(Ref vector, int64_t axis, int64_t rank) {
  Shape shape(rank - axis, 1);
  shape[0] = Product(vector.shape());
  return Reshape(vector, shape);
}

Ref Positions(Ref x, int64_t axis) {
  CheckAllocation(x.shape()[axis] * 16);
  return AlongAxis(List(x, Iota(x.shape()[axis])), axis, x.rank());
}

Ints AxesFrom(int64_t first, int64_t rank) {
  Ints axes;
  for (int64_t axis = first; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace sluice
