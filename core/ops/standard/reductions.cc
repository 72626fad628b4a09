// Reductions and running totals along axes.

#include "core/ops/standard/reductions.h"

#include "core/ops/compose.h"
#include "core/ops/standard/axes.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

Ints AxesOf(const TypedNode& node, Operand data, Operand axes) {
  Ints listed = node.IntsOf(axes, "axes");
  if (listed.empty() && !node.Flag("noop_with_empty_axes")) return Iota(data.rank());
  return listed;
}

Shape ReducedShape(Operand data, const std::vector<bool>& reduced, bool keep_axes) {
  Shape shape;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    if (!reduced[axis] || keep_axes) shape.push_back(reduced[axis] ? 1 : data.shape()[axis]);
  }
  return shape;
}

template <Reducer kReducer>
ops::Reduce InferReduce(const TypedNode& node, Operand data, Operand axes) {
  const std::vector<bool> reduced = NamedAxes(AxesOf(node, data, axes), data);
  return {.outputs = {{data.dtype(), ReducedShape(data, reduced, node.Flag("keepdims"))}},
          .data = data,
          .reducer = kReducer,
          .reduced = reduced,
          .kept_shape = ReducedShape(data, reduced, true)};
}

template <Reducer kReducer>
ops::ArgReduce InferArgReduce(const TypedNode& node, Operand data) {
  const std::vector<bool> reduced = NamedAxes({node.Axis(data)}, data);
  Shape kept_shape = ReducedShape(data, reduced, true);
  Require(data.size() > 0 || Product(kept_shape) == 0, "an empty axis has no minimum or maximum");
  return {.outputs = {{DType::kInt64, ReducedShape(data, reduced, node.Flag("keepdims"))}},
          .data = data,
          .reducer = kReducer,
          .kept_shape = std::move(kept_shape),
          .prefers_last = node.Flag("select_last_index")};
}

template <Reducer kReducer>
ops::RunningTotal InferRunningTotal(const TypedNode& node, Operand x, Operand axis) {
  return {.outputs = {x.type()},
          .data = x,
          .reducer = kReducer,
          .axis = NormalizeAxis(axis.integer(), x.rank()),
          .exclusive = node.Flag("exclusive"),
          .reverse = node.Flag("reverse")};
}

// The reductions that are built on a sum. Each keeps the reduced axes, and may change the type.
using SumFormula = Operand (*)(Operand x, const Ints& axes);

Operand AsFloat(Operand x) { return kFloats.contains(x.dtype()) ? x : Cast(x, DType::kFloat64); }
Operand Sum(Operand x, const Ints& axes) { return Reduce("ReduceSum", x, axes); }

Operand L1(Operand x, const Ints& axes) { return Sum(Apply("Abs", {x}), axes); }
Operand SumSquare(Operand x, const Ints& axes) { return Sum(x * x, axes); }
Operand L2(Operand x, const Ints& axes) { return Apply("Sqrt", {SumSquare(AsFloat(x), axes)}); }
Operand LogSum(Operand x, const Ints& axes) { return Apply("Log", {Sum(AsFloat(x), axes)}); }

Operand LogSumExp(Operand x, const Ints& axes) {
  x = AsFloat(x);
  const Operand largest = Reduce("ReduceMax", x, axes);
  const Operand shift = Where(Apply("IsInf", {largest}), Scalar(x, 0), largest);
  return LogSum(Apply("Exp", {x - shift}), axes) + shift;
}

Operand Hardmax(const TypedNode& node, Operand x) {
  int64_t axis = node.Axis(x);
  if (x.size() == 0) return x;
  // Before opset 13, all the axes from `axis` on count as one.
  const Operand rows =
      node.opset() < 13 ? Apply("Flatten", {x}, {{"axis", std::exchange(axis, 1)}}) : x;
  const Operand best = Apply("ArgMax", {rows}, {{"axis", axis}});
  return Reshape(Cast(Apply("Equal", {best, Positions(rows, axis)}), x.dtype()), x.shape());
}

// The axes went from an attribute to an input in `axes_moved`.
OpDefinition& Reducing(OpDefinition& op, DTypeSet types, int axes_moved = 18) {
  return op.Input("data", types)
      .Input("axes", kOptional | kReadsValues | Since(axes_moved))
      .Output("reduced")
      .Attribute("axes", AttributeKind::kInts, Before(axes_moved))
      .Attribute("keepdims", 1)
      .Attribute("noop_with_empty_axes", 0, Since(axes_moved));
}

void DefineBySum(OpDefinition& op, SumFormula formula) {
  Reducing(op, kNumbers)
      .Expand([formula](const TypedNode& node, Operand data, Operand axes) {
        const Ints listed = AxesOf(node, data, axes);
        const Shape shape = ReducedShape(data, NamedAxes(listed, data), node.Flag("keepdims"));
        return Reshape(Cast(formula(data, listed), data.dtype()), shape);
      })
      .InFloat32();
}

OpDefinition& Searching(OpDefinition& op) {
  return op.Input("data", kNumbers)
      .Output("reduced", DType::kInt64)
      .Attribute("axis", 0)
      .Attribute("keepdims", 1)
      .Attribute("select_last_index", 0, Since(12));
}

OpDefinition& Running(OpDefinition& op) {
  return op
      .Input("x", kFloats | DTypeSet{DType::kInt32, DType::kInt64, DType::kUint32, DType::kUint64})
      .Input("axis", kReadsValues)
      .Output("y")
      .Attribute("exclusive", 0)
      .Attribute("reverse", 0);
}

}  // namespace

void DefineReductions(OpRegistry& ops) {
  Reducing(ops.Define("ReduceSum"), kNumbers, 13).Rule(InferReduce<Reducer::kSum>);
  Reducing(ops.Define("ReduceMean"), kNumbers).Rule(InferReduce<Reducer::kMean>);
  Reducing(ops.Define("ReduceProd"), kNumbers).Rule(InferReduce<Reducer::kProduct>);
  Reducing(ops.Define("ReduceMin"), kAllTypes).Rule(InferReduce<Reducer::kMin>);
  Reducing(ops.Define("ReduceMax"), kAllTypes).Rule(InferReduce<Reducer::kMax>);
  DefineBySum(ops.Define("ReduceL1"), L1);
  DefineBySum(ops.Define("ReduceL2"), L2);
  DefineBySum(ops.Define("ReduceSumSquare"), SumSquare);
  DefineBySum(ops.Define("ReduceLogSum"), LogSum);
  DefineBySum(ops.Define("ReduceLogSumExp"), LogSumExp);
  Searching(ops.Define("ArgMin")).Rule(InferArgReduce<Reducer::kMin>);
  Searching(ops.Define("ArgMax")).Rule(InferArgReduce<Reducer::kMax>);
  Running(ops.Define("CumSum", 11)).Rule(InferRunningTotal<Reducer::kSum>);
  Running(ops.Define("CumProd", 26)).Rule(InferRunningTotal<Reducer::kProduct>);
  ops.Define("Hardmax")
      .Input("input", kFloats)
      .Output("output")
      .Attribute("axis", 1, Before(13))
      .Attribute("axis", -1, Since(13))
      .Expand(Hardmax);
}

}  // namespace sluice
