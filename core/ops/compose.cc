#include "core/ops/compose.h"

#include "core/elementwise/copy.h"
#include "core/graph/onnx_types.h"
#include "core/ops/graph_writer.h"
#include "core/tensor/storage.h"

namespace sluice {

Operand Apply(std::string_view op, const Operands& inputs, Attributes attributes) {
  return inputs.front().value().writer->Emit(op, inputs, std::move(attributes), 1)[0];
}

Operands ApplyForAll(std::string_view op, const Operands& inputs, int outputs,
                     Attributes attributes) {
  return inputs.front().value().writer->Emit(op, inputs, std::move(attributes), outputs);
}

Operand Derive(std::string_view name, const Operands& sources,
               absl::FunctionRef<Operand()> compute) {
  return sources.front().value().writer->Derive(name, sources, compute);
}

Operand ZerosOf(Operand like, const Shape& shape) { return Expand(Scalar(like, 0), shape); }

Operand Constant(Operand like, Tensor tensor) {
  return like.value().writer->AddConstant(std::move(tensor));
}

Operand Scalar(Operand like, double value) {
  // These have no 0, so they get what stands for none: the empty string, and the least scale.
  constexpr DTypeSet kWithoutZero = {DType::kString, DType::kFloat8E8M0};
  if (value == 0 && kWithoutZero.contains(like.dtype()))
    return Constant(like, Zeros(like.dtype(), {}));
  return Constant(like, AsContiguous(Tensor::Scalar(value), like.dtype()));
}

Operand List(Operand like, const Ints& values) { return Constant(like, VectorOf(values)); }

Operand Cast(Operand x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return Derive(Name(dtype), {x}, [&] { return Apply("Cast", {x}, {{"to", OnnxCode(dtype)}}); });
}

Operand Reshape(Operand x, const Shape& shape) {
  return x.shape() == shape ? x : Apply("Reshape", {x, List(x, shape)}, {{"allowzero", 1}});
}

Operand Transpose(Operand x, Ints order) {
  return Apply("Transpose", {x}, {{"perm", std::move(order)}});
}

Operand Expand(Operand x, const Shape& shape) {
  return x.shape() == shape ? x : Apply("Expand", {x, List(x, shape)});
}

Operand Slice(Operand x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  return Apply("Slice", {x, List(x, {start}), List(x, {stop}), List(x, {axis}), List(x, {step})});
}

Operand Concat(const Operands& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : Apply("Concat", parts, {{"axis", axis}});
}

Operand MatMul(Operand a, Operand b) { return Apply("MatMul", {a, b}); }

Operand Where(Operand condition, Operand chosen, Operand other) {
  return Apply("Where", {condition, chosen, other});
}

Operand Reduce(std::string_view op, Operand x, const Ints& axes) {
  return axes.empty() ? x : Apply(op, {x, List(x, axes)});
}

Operand AlongAxis(Operand vector, int64_t axis, int64_t rank) {
  Shape shape(rank - axis, 1);
  shape[0] = Product(vector.shape());
  return Reshape(vector, shape);
}

Operand Positions(Operand x, int64_t axis) {
  CheckAllocation(x.shape()[axis] * 16);
  return AlongAxis(List(x, Iota(x.shape()[axis])), axis, x.rank());
}

Ints AxesFrom(int64_t first, int64_t rank) {
  Ints axes;
  for (int64_t axis = first; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace sluice
