// The vocabulary in which composite ops are written. See core/registry/expander.h.

#pragma once

#include <string_view>
#include <vector>

#include "core/registry/registry.h"

namespace sluice {

// Emits an op. The first input is never left out.
Ref Apply(std::string_view op, const std::vector<Ref>& inputs, Attributes attributes = {});

// A scalar of `like`'s type, and a list of int64, in `like`'s graph.
Ref Scalar(Ref like, double value);
Ref List(Ref like, const Ints& values);

Ref Cast(Ref x, DType dtype);
Ref Reshape(Ref x, const Shape& shape);
Ref Transpose(Ref x, Ints order);
Ref Expand(Ref x, const Shape& shape);
Ref Slice(Ref x, int64_t axis, int64_t start, int64_t stop, int64_t step = 1);
Ref Concat(const std::vector<Ref>& parts, int64_t axis);
Ref MatMul(Ref a, Ref b);
Ref Where(Ref condition, Ref chosen, Ref other);

// Keeps the reduced axes, with size 1. No axes reduces nothing.
Ref Reduce(std::string_view op, Ref x, const Ints& axes);

// Reshapes a vector so that it broadcasts along one axis of a tensor of `rank`.
Ref AlongAxis(Ref vector, int64_t axis, int64_t rank);

// 0, 1, 2 and so on along one axis of `x`, as int64, shaped to broadcast against it.
Ref Positions(Ref x, int64_t axis);

// The axes from `first` to the last.
Ints AxesFrom(int64_t first, int64_t rank);

inline Ref operator+(Ref a, Ref b) { return Apply("Add", {a, b}); }
inline Ref operator-(Ref a, Ref b) { return Apply("Sub", {a, b}); }
inline Ref operator*(Ref a, Ref b) { return Apply("Mul", {a, b}); }
inline Ref operator/(Ref a, Ref b) { return Apply("Div", {a, b}); }
inline Ref operator+(Ref a, double b) { return a + Scalar(a, b); }
inline Ref operator*(Ref a, double b) { return b == 1 ? a : a * Scalar(a, b); }

}  // namespace sluice
