// The vocabulary in which an op is written in terms of others, once its shapes are known.
//
//   Operand Softsign(const TypedNode&, Operand x) { return x / (Apply("Abs", {x}) + 1); }
//
// What it emits is folded, fused and placed like any other node.

#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/ops/operand.h"

namespace sluice {

// Emits an op of the newest opset. The first input is never left out.
Operand Apply(std::string_view op, const Operands& inputs, Attributes attributes = {});
Operands ApplyForAll(std::string_view op, const Operands& inputs, int outputs,
                     Attributes attributes = {});

// Returns compute(), which reads nothing but `sources` and depends on no other shape. Where those
// are the model's weights it is called once, and every plan shares the result and its packed forms.
// `name` tells it from all else that is made of them.
Operand Derive(std::string_view name, const Operands& sources,
               absl::FunctionRef<Operand()> compute);

// Of `like`'s type.
Operand ZerosOf(Operand like, const Shape& shape);

// A tensor, a scalar of `like`'s type, and a list of int64, in `like`'s graph.
Operand Constant(Operand like, Tensor tensor);
Operand Scalar(Operand like, double value);
Operand List(Operand like, const Ints& values);

Operand Cast(Operand x, DType dtype);
Operand Reshape(Operand x, const Shape& shape);
Operand Transpose(Operand x, Ints order);
Operand Expand(Operand x, const Shape& shape);
Operand Slice(Operand x, int64_t axis, int64_t start, int64_t stop, int64_t step = 1);
Operand Concat(const Operands& parts, int64_t axis);
Operand MatMul(Operand a, Operand b);
Operand Where(Operand condition, Operand chosen, Operand other);

// Keeps the reduced axes, with size 1. No axes reduces nothing.
Operand Reduce(std::string_view op, Operand x, const Ints& axes);

// Reshapes a vector so that it broadcasts along one axis of a tensor of `rank`.
Operand AlongAxis(Operand vector, int64_t axis, int64_t rank);

// 0, 1, 2 and so on along one axis of `x`, as int64, shaped to broadcast against it.
Operand Positions(Operand x, int64_t axis);

// The axes from `first` to the last.
Ints AxesFrom(int64_t first, int64_t rank);

inline Operand operator+(Operand a, Operand b) { return Apply("Add", {a, b}); }
inline Operand operator-(Operand a, Operand b) { return Apply("Sub", {a, b}); }
inline Operand operator*(Operand a, Operand b) { return Apply("Mul", {a, b}); }
inline Operand operator/(Operand a, Operand b) { return Apply("Div", {a, b}); }
inline Operand operator+(Operand a, double b) { return a + Scalar(a, b); }
inline Operand operator*(Operand a, double b) { return b == 1 ? a : a * Scalar(a, b); }

}  // namespace sluice
