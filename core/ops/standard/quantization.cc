// The conversions between real numbers and quantised ones.

#include "core/ops/standard/quantization.h"

#include "core/graph/onnx_types.h"
#include "core/ops/compose.h"
#include "core/ops/elementwise.h"
#include "core/ops/standard/elementwise.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr DTypeSet kQuantized = kBytes | DTypeSet{DType::kInt16, DType::kUint16} | kNarrowTypes;
constexpr DTypeSet kParameters = kAllTypes | kNarrowTypes;
constexpr DTypeSet kSums = {DType::kInt32};

// As PerAxis(), by the node's attributes, which may ask for one value for each block.
Operand SpreadOver(const TypedNode& node, Operand x, Operand parameter, DType dtype) {
  const auto block = node.GetOr<int64_t>("block_size", 0);
  Require(block >= 0 && block <= kMaxElements, "block_size is ", block, ", which is out of range");
  if (block == 0) return PerAxis(Cast(parameter, dtype), node.GetOr<int64_t>("axis", 1), x);
  const int64_t axis = node.Axis(x);
  Shape blocks = x.shape();
  blocks[axis] = CeilDiv(blocks[axis], block);
  parameter.RequireBroadcastsTo(blocks);
  parameter.RequireRank(x.rank());
  const Operand places = Reshape(Positions(x, axis), {x.shape()[axis]});
  return Apply("Gather", {Cast(parameter, dtype), places / node.Constant(Tensor::Scalar(block))},
               {{"axis", axis}});
}

// Between float32 and 8 bits, with one scale and zero point. Patterns look for this form.
bool IsPerTensor(const TypedNode& node, Operand scale, Operand zero_point) {
  return scale.dtype() == DType::kFloat32 && scale.size() == 1 &&
         (!zero_point || zero_point.size() == 1) && node.GetOr<int64_t>("block_size", 0) == 0;
}

// Brings such a node to where both are there, with rank 0.
Results WithScalars(const TypedNode& node, Operand x, Operand scale, Operand zero_point,
                    DType dtype) {
  if (zero_point && zero_point.rank() == 0 && scale.rank() == 0) return {};
  return Apply(node.op(), {x, Reshape(scale, {}),
                           zero_point ? Reshape(zero_point, {}) : node.Constant(Zeros(dtype, {}))});
}

Results Quantize(const TypedNode& node, Operand x, Operand scale, Operand zero_point) {
  const DType dtype =
      node.Type("output_dtype", zero_point ? zero_point.dtype() : DType::kUint8, kParameters);
  if (zero_point) {
    Require(zero_point.dtype() == dtype, "output_dtype disagrees with the zero point, which is ",
            zero_point.dtype());
  }
  if (!kQuantized.contains(dtype)) Unsupported("quantising to ", dtype);
  const DType precision =
      node.Type("precision", kFloats.contains(scale.dtype()) ? scale.dtype() : DType::kFloat32);
  if (x.dtype() == DType::kFloat32 && precision == DType::kFloat32 && kBytes.contains(dtype) &&
      IsPerTensor(node, scale, zero_point)) {
    return WithScalars(node, x, scale, zero_point, dtype);
  }
  const Operand steps = Cast(x, precision) / SpreadOver(node, x, scale, precision);
  if (zero_point) zero_point = SpreadOver(node, x, zero_point, dtype);
  if (!kNarrowFloats.contains(dtype)) return ToQuantized(steps, zero_point, dtype);
  const Operand wide = Cast(steps, Widened(precision));
  return Apply("Cast", {zero_point ? wide + Cast(zero_point, wide.dtype()) : wide},
               {{"to", OnnxCode(dtype)}, {"saturate", node.GetOr<int64_t>("saturate", 1)}});
}

Elementwise InferQuantize(const TypedNode& /*node*/, Operand x, Operand scale, Operand zero_point) {
  Formula formula({x.dtype(), scale.dtype(), zero_point.dtype()});
  const int steps = formula.Apply("Round", {formula.Apply("Div", {0, 1})});
  formula.Cast(formula.Apply("Add", {steps, formula.Cast(2, DType::kFloat32)}), zero_point.dtype());
  return Elementwise::Of(std::move(formula), {x, scale, zero_point});
}

Results Dequantize(const TypedNode& node, Operand x, Operand scale, Operand zero_point) {
  const DType dtype = node.Type("output_dtype", scale.dtype());
  Require(!kNarrowTypes.contains(dtype), "a scale of ", dtype, " needs an output_dtype");
  if (kBytes.contains(x.dtype()) && dtype == DType::kFloat32 &&
      (!zero_point || zero_point.dtype() == x.dtype()) && IsPerTensor(node, scale, zero_point)) {
    return WithScalars(node, x, scale, zero_point, x.dtype());
  }
  Operand steps = Cast(x, DType::kFloat32);
  if (zero_point) steps = steps - SpreadOver(node, x, zero_point, DType::kFloat32);
  return Cast(steps * SpreadOver(node, x, scale, DType::kFloat32), dtype);
}

Elementwise InferDequantize(const TypedNode& /*node*/, Operand x, Operand scale,
                            Operand zero_point) {
  Formula formula({x.dtype(), scale.dtype(), zero_point.dtype()});
  const int stored = formula.Cast(0, DType::kFloat32);
  formula.Apply("Mul", {formula.Apply("Sub", {stored, formula.Cast(2, DType::kFloat32)}), 1});
  return Elementwise::Of(std::move(formula), {x, scale, zero_point});
}

ops::DynamicQuantize InferDynamicQuantize(const TypedNode& /*node*/, Operand x) {
  return {{{DType::kUint8, x.shape()}, {DType::kFloat32}, {DType::kUint8}}, x};
}

}  // namespace

Operand PerAxis(Operand parameter, int64_t axis, Operand x) {
  if (parameter.size() == 1) return Reshape(parameter, {});
  const Operand shaped = parameter.rank() == 1
                             ? AlongAxis(parameter, NormalizeAxis(axis, x.rank()), x.rank())
                             : parameter;
  const auto suits = [](int64_t size, int64_t whole) { return size == 1 || size == whole; };
  Require(shaped.rank() <= x.rank() &&
              std::equal(shaped.shape().rbegin(), shaped.shape().rend(), x.shape().rbegin(), suits),
          "a scale or zero point of shape ", Dims{parameter.shape()},
          " does not suit values of shape ", Dims{x.shape()});
  return shaped;
}

Operand ToQuantized(Operand steps, Operand zero_point, DType dtype) {
  Operand codes = Cast(Apply("Round", {steps}), DType::kFloat32);
  if (zero_point) codes = codes + Cast(zero_point, DType::kFloat32);
  // A cast to a wider integer saturates by itself.
  return Cast(kNarrowIntegers.contains(dtype) ? ClipToRangeOf(dtype, codes) : codes, dtype);
}

void DefineQuantization(OpRegistry& ops) {
  ops.Define("QuantizeLinear", 10)
      .Input("x", kFloats | kSums)
      .Input("y_scale", kParameters)
      .Input("y_zero_point", kOptional | kParameters)
      .Output("y", {.attribute = "output_dtype", .input = "y_zero_point", .dtype = DType::kUint8})
      .Attribute("axis", 1, Since(13))
      .Attribute("block_size", 0, Since(21))
      .Attribute("output_dtype", 0, Since(21))
      .Attribute("precision", 0, Since(23))
      .Attribute("saturate", 1, Since(19))
      .Rewrite(Quantize)
      .Rule(InferQuantize);
  ops.Define("DequantizeLinear", 10)
      .Input("x", kQuantized | kSums)
      .Input("x_scale", kParameters)
      .Input("x_zero_point", kOptional | kParameters)
      .Output("y", TypeSource{.attribute = "output_dtype", .input = "x_scale"})
      .Attribute("axis", 1, Since(13))
      .Attribute("block_size", 0, Since(21))
      .Attribute("output_dtype", 0, Since(23))
      .Rewrite(Dequantize)
      .Rule(InferDequantize);
  ops.Define("DynamicQuantizeLinear", 11)
      .Input("x", DTypeSet{DType::kFloat32})
      .Output("y", DType::kUint8)
      .Output("y_scale")
      .Output("y_zero_point", DType::kUint8)
      .Rule(InferDynamicQuantize);
}

}  // namespace sluice
