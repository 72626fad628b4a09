// The quantisation ops. Products of integers are exact, in int32.

#include "core/ops/standard/quantization.h"

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

using ops::Quantization;

constexpr DTypeSet kBytes = {DType::kInt8, DType::kUint8};
constexpr DTypeSet kQuantized = kBytes | DTypeSet{DType::kInt16, DType::kUint16};
constexpr DTypeSet kSums = {DType::kInt32};

// Shapes a scale or zero point of `x`, which is one value or one for each place along `axis`.
Operand PerAxis(Operand parameter, int64_t axis, Operand x) {
  if (parameter.size() == 1) return Reshape(parameter, {});
  const Operand shaped = parameter.rank() == 1
                             ? AlongAxis(parameter, NormalizeAxis(axis, x.rank()), x.rank())
                             : parameter;
  Require(BroadcastShapes(shaped.shape(), x.shape()) == x.shape(),
          "a scale or zero point of shape ", Dims{parameter.shape()},
          " does not suit values of shape ", Dims{x.shape()});
  return shaped;
}

// The same by the node's attributes, which may ask for one value for each block.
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

// Rounds half to even, and saturates.
Operand ToQuantized(Operand steps, Operand zero_point, DType dtype) {
  const Operand rounded = Cast(Apply("Round", {steps}), DType::kFloat32);
  return Cast(zero_point ? rounded + Cast(zero_point, DType::kFloat32) : rounded, dtype);
}

Operand Quantize(const TypedNode& node, Operand x, Operand scale, Operand zero_point) {
  const DType dtype = zero_point ? zero_point.dtype() : node.Type("output_dtype", DType::kUint8);
  Require(node.Type("output_dtype", dtype) == dtype,
          "output_dtype disagrees with the zero point, which is ", dtype);
  if (!kQuantized.contains(dtype)) Unsupported("quantising to ", dtype);
  const DType precision =
      node.Type("precision", kFloats.contains(scale.dtype()) ? scale.dtype() : DType::kFloat32);
  return ToQuantized(Cast(x, precision) / SpreadOver(node, x, scale, precision),
                     zero_point ? SpreadOver(node, x, zero_point, dtype) : Operand(), dtype);
}

Operand Dequantize(const TypedNode& node, Operand x, Operand scale, Operand zero_point) {
  Operand steps = Cast(x, DType::kFloat32);
  if (zero_point) steps = steps - SpreadOver(node, x, zero_point, DType::kFloat32);
  return Cast(steps * SpreadOver(node, x, scale, DType::kFloat32),
              node.Type("output_dtype", scale.dtype()));
}

Results DynamicQuantize(const TypedNode& /*node*/, Operand x) {
  const Operand zero = Scalar(x, 0);
  const auto extreme = [&](std::string_view reduce, std::string_view with_zero) {
    return Apply(with_zero, {Apply(reduce, {x}, {{"keepdims", 0}}), zero});
  };
  const Operand low = extreme("ReduceMin", "Min");
  const Operand range = extreme("ReduceMax", "Max") - low;
  const Operand scale = Where(Apply("Equal", {range, zero}), Scalar(x, 1), range / Scalar(x, 255));
  const Operand zero_point = ToQuantized(zero - low / scale, {}, DType::kUint8);
  return {ToQuantized(x / scale, zero_point, DType::kUint8), scale, zero_point};
}

// An operand less its zero point, in int32.
Operand Centred(Operand x, Operand zero_point, int64_t axis) {
  if (!zero_point) return Cast(x, DType::kInt32);
  return Derive(absl::StrCat("centred along ", axis), {x, zero_point}, [&] {
    return Cast(x, DType::kInt32) - PerAxis(Cast(zero_point, DType::kInt32), axis, x);
  });
}

// `axis` of the sums is that along which the right operand's scale may vary.
Operand Requantize(Operand sums, Operand left_scale, Operand right_scale, int64_t axis,
                   const Quantization& result) {
  // Half precision would lose the product of two small scales.
  const auto wide = [](Operand scale) { return Cast(scale, Widened(scale.dtype())); };
  const Operand scale = PerAxis(wide(left_scale), -2, sums) *
                        PerAxis(wide(right_scale), axis, sums) / Reshape(wide(result.scale), {});
  return ToQuantized(Cast(sums, DType::kFloat64) * Cast(scale, DType::kFloat64),
                     Reshape(result.zero_point, {}), result.zero_point.dtype());
}

template <class Product>
ops::Quantized<Product> Quantized(Product product, std::pair<Operand, Quantization> left,
                                  std::pair<Operand, Quantization> right, Quantization result) {
  for (const auto& [values, quantization] : {left, right}) {
    if (quantization.zero_point) quantization.zero_point.RequireTypeOf(values);
  }
  const DType dtype = result.zero_point ? result.zero_point.dtype() : DType::kInt32;
  const double flops = product.flops;
  return {{{dtype, product.outputs[0].shape}},
          std::move(product),
          left.second,
          right.second,
          result,
          flops};
}

ops::QuantizedMatMul InferMatMulInteger(const TypedNode& /*node*/, Operand a, Operand b,
                                        Operand a_zero, Operand b_zero) {
  return Quantized(ShapeMatMul(a, b), {a, {.zero_point = a_zero}}, {b, {.zero_point = b_zero}}, {});
}

Operand MatMulInInt32(const TypedNode& /*node*/, Operand a, Operand b, Operand a_zero,
                      Operand b_zero) {
  return MatMul(Centred(a, a_zero, -2), Centred(b, b_zero, -1));
}

ops::QuantizedMatMul InferQLinearMatMul(const TypedNode& /*node*/, Operand a, Operand a_scale,
                                        Operand a_zero, Operand b, Operand b_scale, Operand b_zero,
                                        Operand y_scale, Operand y_zero) {
  return Quantized(ShapeMatMul(a, b), {a, {a_scale, a_zero}}, {b, {b_scale, b_zero}},
                   {y_scale, y_zero});
}

Operand RequantizedMatMul(const TypedNode& /*node*/, Operand a, Operand a_scale, Operand a_zero,
                          Operand b, Operand b_scale, Operand b_zero, Operand y_scale,
                          Operand y_zero) {
  return Requantize(Apply("MatMulInteger", {a, b, a_zero, b_zero}), a_scale, b_scale, -1,
                    {y_scale, y_zero});
}

ops::QuantizedConv InferConvInteger(const TypedNode& node, Operand x, Operand w, Operand x_zero,
                                    Operand w_zero) {
  return Quantized(ShapeConv(node, x, w, {}), {x, {.zero_point = x_zero}},
                   {w, {.zero_point = w_zero}}, {});
}

Operand ConvInInt32(const TypedNode& node, Operand x, Operand w, Operand x_zero, Operand w_zero) {
  return Apply("Conv", {Centred(x, x_zero, 1), Centred(w, w_zero, 0)}, node.attributes());
}

ops::QuantizedConv InferQLinearConv(const TypedNode& node, Operand x, Operand x_scale,
                                    Operand x_zero, Operand w, Operand w_scale, Operand w_zero,
                                    Operand y_scale, Operand y_zero, Operand bias) {
  return Quantized(ShapeConv(node, x, w, bias), {x, {x_scale, x_zero}}, {w, {w_scale, w_zero}},
                   {y_scale, y_zero});
}

Operand RequantizedConv(const TypedNode& node, Operand x, Operand x_scale, Operand x_zero,
                        Operand w, Operand w_scale, Operand w_zero, Operand y_scale, Operand y_zero,
                        Operand bias) {
  const Operand sums =
      Apply("Conv", {Centred(x, x_zero, 1), Centred(w, w_zero, 0), bias}, node.attributes());
  return Requantize(sums, Reshape(x_scale, {}), w_scale, 1, {y_scale, y_zero});
}

void DefineConversions(OpRegistry& ops) {
  ops.Define("QuantizeLinear", 10)
      .Input("x", kFloats | kSums)
      .Input("y_scale")
      .Input("y_zero_point", kOptional)
      .Output("y", {.attribute = "output_dtype", .input = "y_zero_point", .dtype = DType::kUint8})
      .Attribute("axis", 1, Since(13))
      .Attribute("block_size", 0, Since(21))
      .Attribute("output_dtype", 0, Since(21))
      .Attribute("precision", 0, Since(23))
      .Attribute("saturate", 1, Since(19))
      .Expand(Quantize);
  ops.Define("DequantizeLinear", 10)
      .Input("x", kQuantized | kSums)
      .Input("x_scale")
      .Input("x_zero_point", kOptional)
      .Output("y", TypeSource{.attribute = "output_dtype", .input = "x_scale"})
      .Attribute("axis", 1, Since(13))
      .Attribute("block_size", 0, Since(21))
      .Attribute("output_dtype", 0, Since(23))
      .Expand(Dequantize);
  ops.Define("DynamicQuantizeLinear", 11)
      .Input("x", DTypeSet{DType::kFloat32})
      .Output("y", DType::kUint8)
      .Output("y_scale")
      .Output("y_zero_point", DType::kUint8)
      .Expand(DynamicQuantize);
}

void DefineProducts(OpRegistry& ops) {
  ops.Define("MatMulInteger", 10)
      .Input("A", kBytes)
      .Input("B", kBytes)
      .Input("a_zero_point", kOptional)
      .Input("b_zero_point", kOptional)
      .Output("Y", DType::kInt32)
      .Rule(InferMatMulInteger)
      .Expand(MatMulInInt32);
  ops.Define("QLinearMatMul", 10)
      .Input("a", kBytes)
      .Input("a_scale", kFloats)
      .Input("a_zero_point")
      .Input("b", kBytes)
      .Input("b_scale", kFloats)
      .Input("b_zero_point")
      .Input("y_scale", kFloats)
      .Input("y_zero_point", kBytes)
      .Output("y", TypeSource{.input = "y_zero_point"})
      .Rule(InferQLinearMatMul)
      .Expand(RequantizedMatMul);
  WithConvAttributes(ops.Define("ConvInteger", 10))
      .Input("x", kBytes)
      .Input("w", kBytes)
      .Input("x_zero_point", kOptional)
      .Input("w_zero_point", kOptional)
      .Output("y", DType::kInt32)
      .Rule(InferConvInteger)
      .Expand(ConvInInt32);
  WithConvAttributes(ops.Define("QLinearConv", 10))
      .Input("x", kBytes)
      .Input("x_scale", kFloats)
      .Input("x_zero_point")
      .Input("w", kBytes)
      .Input("w_scale", kFloats)
      .Input("w_zero_point")
      .Input("y_scale", kFloats)
      .Input("y_zero_point", kBytes)
      .Input("B", kOptional | kSums)
      .Output("y", TypeSource{.input = "y_zero_point"})
      .Rule(InferQLinearConv)
      .Expand(RequantizedConv);
}

}  // namespace

void DefineQuantization(OpRegistry& ops) {
  DefineConversions(ops);
  DefineProducts(ops);
}

}  // namespace sluice
