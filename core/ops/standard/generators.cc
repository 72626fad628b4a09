// Ops that make a tensor from little or nothing.

#include <cmath>

#include "core/elementwise/copy.h"
#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

Tensor ConstantValue(const TypedNode& node) {
  if (node.Has("value_float")) return Tensor::Scalar(node.Float("value_float"));
  if (node.Has("value_floats")) return VectorOf(node.Get<std::vector<float>>("value_floats"));
  if (node.Has("value_int")) return Tensor::Scalar(node.Int("value_int"));
  if (node.Has("value_ints")) return VectorOf(node.Get<Ints>("value_ints"));
  if (node.Has("value_string")) return NewStrings({}, {node.Get<std::string>("value_string")});
  if (node.Has("value_strings")) {
    const auto& strings = node.Get<std::vector<std::string>>("value_strings");
    return NewStrings({std::ssize(strings)}, strings);
  }
  return node.Get<Tensor>(node.Has("sparse_value") ? "sparse_value" : "value");
}

Operand ConstantOfShape(const TypedNode& node, Operand shape) {
  const Operand value = node.Constant(node.GetOr("value", Tensor::Scalar(0.0F)));
  return Expand(Reshape(value, {}), shape.ints());
}

template <class T>
Tensor Steps(T start, T step, double count) {
  Require(count <= static_cast<double>(kMaxElements), "the range has too many elements");
  const Tensor result = NewTensor(DTypeOf<T>(), {static_cast<int64_t>(std::max(count, 0.0))});
  T index = 0;
  for (T& value : result.values<T>()) value = start + index++ * step;
  return result;
}

// In float64, which is as fine as any `stash_type` asks.
Tensor FloatRange(double start, double limit, double delta, DType dtype) {
  // A quotient of float32 values that is whole only in float32 still counts as whole.
  const double count = dtype == DType::kFloat64
                           ? (limit - start) / delta
                           : static_cast<float>(limit - start) / static_cast<float>(delta);
  return Steps(start, delta, std::ceil(count));
}

// Counted in long double, which holds every int64, and stepped in uint64, which wraps.
Tensor IntegerRange(int64_t start, int64_t limit, int64_t delta) {
  const long double count = std::ceil((static_cast<long double>(limit) - start) / delta);
  return Steps<uint64_t>(start, delta, static_cast<double>(count));
}

Operand Range(const TypedNode& node, Operand start, Operand limit, Operand delta) {
  limit.RequireTypeOf(start);
  delta.RequireTypeOf(start);
  Require(delta.number() != 0, "delta is 0");
  const DType dtype = start.dtype();
  const Tensor values = kFloats.contains(dtype)
                            ? FloatRange(start.number(), limit.number(), delta.number(), dtype)
                            : IntegerRange(start.integer(), limit.integer(), delta.integer());
  return node.Constant(AsContiguous(values, dtype));
}

// How far each element of the last two axes is above the diagonal.
Operand Diagonals(Operand x) { return Positions(x, x.rank() - 1) - Positions(x, x.rank() - 2); }

Operand EyeLike(const TypedNode& node, Operand x) {
  x.RequireRank(2);
  const Operand k = node.Constant(Tensor::Scalar(node.Int("k")));
  return Cast(Apply("Equal", {Diagonals(x), k}), node.Type("dtype", x.dtype()));
}

Operand Trilu(const TypedNode& node, Operand x, Operand k) {
  x.RequireRank(2, kMaxRank);
  const Operand edge = k ? Reshape(k, {}) : node.Constant(Tensor::Scalar<int64_t>(0));
  const Operand kept =
      Apply(node.Flag("upper") ? "GreaterOrEqual" : "LessOrEqual", {Diagonals(x), edge});
  return Where(kept, x, Scalar(x, 0));
}

Operand OneHot(const TypedNode& node, Operand indices, Operand depth, Operand values) {
  const double classes = std::trunc(depth.number());
  Require(classes >= 0 && classes <= static_cast<double>(kMaxElements), "depth is ", classes,
          ": expected a positive number");
  values.RequireShape({2});
  const int64_t axis = NormalizeAxis(node.Int("axis"), indices.rank() + 1);
  Shape shape = indices.shape();
  shape.insert(shape.begin() + axis, 1);
  Operand index = Reshape(Cast(indices, DType::kInt64), shape);
  index = Where(Apply("Less", {index, Scalar(index, 0)}), index + classes, index);
  shape[axis] = static_cast<int64_t>(classes);
  const Operand hot = Apply("Equal", {index, Positions(Expand(index, shape), axis)});
  return Where(hot, Slice(values, 0, 1, 2), Slice(values, 0, 0, 1));
}

}  // namespace

void DefineGenerators(OpRegistry& ops) {
  ops.Define("Constant")
      .Output("output", TypeSource{.attribute = "value"})
      .Attribute("value", AttributeKind::kTensor, kRequired | Before(11))
      .Attribute("value", AttributeKind::kTensor, Since(11))
      .Attribute("sparse_value", AttributeKind::kTensor, Since(11))  // Readers make it dense.
      .Attribute("value_float", AttributeKind::kFloat, Since(12))
      .Attribute("value_floats", AttributeKind::kFloats, Since(12))
      .Attribute("value_int", AttributeKind::kInt, Since(12))
      .Attribute("value_ints", AttributeKind::kInts, Since(12))
      .Attribute("value_string", AttributeKind::kString, Since(12))
      .Attribute("value_strings", AttributeKind::kStrings, Since(12))
      .Expand([](const TypedNode& node) { return node.Constant(ConstantValue(node)); });
  ops.Define("ConstantOfShape", 9)
      .Input("input", kReadsValues | DTypeSet{DType::kInt64})
      .Output("output", TypeSource{.attribute = "value", .dtype = DType::kFloat32})
      .Attribute("value", AttributeKind::kTensor)
      .Expand(ConstantOfShape);
  ops.Define("Range", 11)
      .Input("start", kFloats | kSigned | kReadsValues)
      .Input("limit", kReadsValues)
      .Input("delta", kReadsValues)
      .Output("output")
      .Attribute("stash_type", 1, Since(27))
      .Expand(Range);
  ops.Define("EyeLike", 9)
      .Input("input", kTypeOnly)
      .Output("output", TypeSource{.attribute = "dtype"})
      .Attribute("dtype", AttributeKind::kInt)
      .Attribute("k", 0)
      .Expand(EyeLike);
  ops.Define("Trilu", 14)
      .Input("input", kTensorTypes)
      .Input("k", kOptional)
      .Output("output")
      .Attribute("upper", 1)
      .Expand(Trilu);
  ops.Define("OneHot", 9)
      .Input("indices", kNumbers)
      .Input("depth", kReadsValues)
      .Input("values", kTensorTypes)
      .Output("output", TypeSource{.input = "values"})
      .Attribute("axis", -1)
      .Expand(OneHot);
}

}  // namespace sluice
