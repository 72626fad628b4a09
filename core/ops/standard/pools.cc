// Pooling of any rank, and MaxUnpool.

#include "core/ops/standard/pools.h"

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

Window WindowOver(const TypedNode& node, Operand x) {
  x.RequireRank(3, kMaxRank);
  return ParseWindow(node, std::span(x.shape()).subspan(2), node.Get<Ints>("kernel_shape"));
}

ops::Pool InferPool(const TypedNode& node, Operand x, PoolKind kind) {
  Window window = WindowOver(node, x);
  Outputs outputs = {{x.dtype(), window.OutputShape(x.shape()[0], x.shape()[1])}};
  if (node.outputs() > 1 && node.Wants("Indices"))
    outputs.push_back({DType::kInt64, outputs[0].shape});
  return {std::move(outputs), x, std::move(window), kind, node.Flag("storage_order")};
}

ops::Pool InferMaxPool(const TypedNode& node, Operand x) {
  return InferPool(node, x, PoolKind::kMax);
}

ops::Pool InferAveragePool(const TypedNode& node, Operand x) {
  return InferPool(
      node, x, node.Flag("count_include_pad") ? PoolKind::kAverageWithPadding : PoolKind::kAverage);
}

Operand Power(Operand x, double exponent) { return Apply("Pow", {x, Scalar(x, exponent)}); }

Operand ReduceImages(std::string_view reduction, Operand x) {
  x.RequireRank(2, kMaxRank);
  return Reduce(reduction, x, AxesFrom(2, x.rank()));
}

Operand LpPool(const TypedNode& node, Operand x) {
  const auto p = static_cast<double>(node.Int("p"));
  const Window window = WindowOver(node, x);
  const Shape shape = window.OutputShape(x.shape()[0], x.shape()[1]);
  if (Product(shape) == 0) return Expand(Scalar(x, 0), shape);

  // The mean over the whole window, once the padding covers what ceil_mode adds.
  Ints pads = window.Each(&WindowAxis::pad_before);
  for (const WindowAxis& axis : window.axes) {
    pads.push_back(
        std::max<int64_t>(axis.Position(axis.output - 1, axis.kernel - 1) + 1 - axis.input, 0));
  }
  const Ints kernel = window.Each(&WindowAxis::kernel);
  const Operand mean = Apply("AveragePool", {Power(Apply("Abs", {x}), p)},
                             {{"kernel_shape", kernel},
                              {"pads", pads},
                              {"count_include_pad", 1},
                              {"strides", window.Each(&WindowAxis::stride)},
                              {"dilations", window.Each(&WindowAxis::dilation)}});
  return Power(mean * static_cast<double>(Product(kernel)), 1 / p);
}

Operand GlobalLpPool(const TypedNode& node, Operand x) {
  const auto p = static_cast<double>(node.Int("p"));
  return Power(ReduceImages("ReduceSum", Power(Apply("Abs", {x}), p)), 1 / p);
}

// The indices count within the output.
Operand MaxUnpool(const TypedNode& node, Operand x, Operand indices, Operand output_shape) {
  x.RequireRank(3, kMaxRank);
  indices.RequireShape(x.shape());
  Shape shape;
  if (output_shape) {
    output_shape.RequireShape({x.rank()});
    shape = output_shape.ints();
  } else {
    shape =
        ParseTransposedWindow(node, std::span(x.shape()).subspan(2), node.Get<Ints>("kernel_shape"))
            .Each(&WindowAxis::input);
    shape.insert(shape.begin(), x.shape().begin(), x.shape().begin() + 2);
  }
  CheckShape(shape);
  const Operand zeros = Expand(Scalar(x, 0), {Product(shape)});
  return Reshape(
      Apply("ScatterElements", {zeros, Reshape(indices, {x.size()}), Reshape(x, {x.size()})}),
      shape);
}

OpDefinition& WithWindow(OpDefinition& definition) {
  return definition.Attribute("kernel_shape", AttributeKind::kInts, kRequired)
      .Attribute("pads", AttributeKind::kInts)
      .Attribute("strides", AttributeKind::kInts);
}

OpDefinition& DefinePool(OpRegistry& ops, std::string_view name, DTypeSet types,
                         Traits with_ceil_mode, Traits with_dilations) {
  return WithWindow(ops.Define(name))
      .Input("X", types)
      .Output("Y")
      .Attribute("auto_pad", "NOTSET")
      .Attribute("ceil_mode", 0, with_ceil_mode)
      .Attribute("dilations", AttributeKind::kInts, with_dilations);
}

OpDefinition& DefineGlobalPool(OpRegistry& ops, std::string_view name) {
  return ops.Define(name).Input("X", kFloats).Output("Y");
}

}  // namespace

void DefinePools(OpRegistry& ops) {
  DefinePool(ops, "MaxPool", kFloats | DTypeSet{DType::kInt8, DType::kUint8}, Since(10), Since(10))
      .Output("Indices", DType::kInt64, kOptional | Since(8))
      .Attribute("storage_order", 0, Since(8))
      .Rule(InferMaxPool);
  DefinePool(ops, "AveragePool", kFloats, Since(10), Since(19))
      .Attribute("count_include_pad", 0, Since(7))
      .Rule(InferAveragePool);
  DefinePool(ops, "LpPool", kFloats, Since(18), Since(18))
      .Attribute("p", 2)
      .Expand(LpPool)
      .InFloat32()
      .ComputedBy("AveragePool");
  DefineGlobalPool(ops, "GlobalAveragePool").Expand([](const TypedNode&, Operand x) {
    return ReduceImages("ReduceMean", x);
  });
  DefineGlobalPool(ops, "GlobalMaxPool").Expand([](const TypedNode&, Operand x) {
    return ReduceImages("ReduceMax", x);
  });
  DefineGlobalPool(ops, "GlobalLpPool").Attribute("p", 2).Expand(GlobalLpPool).InFloat32();
  WithWindow(ops.Define("MaxUnpool", 9))
      .Input("X", kFloats)
      .Input("I")
      .Input("output_shape", kOptional | kReadsValues)
      .Output("output")
      .Expand(MaxUnpool);
}

}  // namespace sluice
