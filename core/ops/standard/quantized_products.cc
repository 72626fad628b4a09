// Products of 8-bit operands. Their sums are exact, in int32.

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/quantization.h"

namespace sluice {
namespace {

using ops::Quantization;
using ops::QuantizedValues;

constexpr DTypeSet kSums = {DType::kInt32};
constexpr DTypeSet kStored = kAllTypes | kNarrowTypes;

// No sum of so many products can overflow.
constexpr int64_t kSafeDepth = std::numeric_limits<int32_t>::max() / (255 * 255);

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
ops::Quantized<Product> Quantized(Product product, const QuantizedValues& left,
                                  const QuantizedValues& right, Quantization result) {
  for (const auto& [values, quantization] : {left, right}) {
    if (quantization.zero_point) quantization.zero_point.RequireTypeOf(values);
  }
  for (const Operand one : {result.scale, result.zero_point}) {
    if (one && one.size() != 1) one.RequireShape({});
  }
  const DType dtype = result.zero_point         ? result.zero_point.dtype()
                      : left.quantization.scale ? DType::kFloat32
                                                : DType::kInt32;
  const double flops = product.flops;
  return {{{dtype, product.outputs[0].shape}},
          std::move(product),
          left.quantization,
          right.quantization,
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

// The numbers that quantised values stand for.
Operand Real(const QuantizedValues& x, int64_t axis) {
  const Operand scale = x.quantization.scale;
  const Operand zero_point = x.quantization.zero_point;
  Operands sources = {x.values, scale};
  if (zero_point) sources.push_back(zero_point);
  return Derive(absl::StrCat("real along ", axis), sources, [&] {
    return Apply("DequantizeLinear", {x.values, scale, zero_point}, {{"axis", axis}});
  });
}

Operand RealBias(Operand bias, Operand left_scale, Operand right_scale) {
  if (!bias || bias.dtype() != DType::kInt32) return bias;
  return Cast(bias, DType::kFloat32) * (left_scale * right_scale);
}

bool AreBytes(Operand values, Operand zero_point) {
  return kBytes.contains(values.dtype()) && (!zero_point || zero_point.dtype() == values.dtype());
}

Operand MatMulInFloat32(const TypedNode& /*node*/, Operand a, Operand a_scale, Operand a_zero,
                        Operand b, Operand b_scale, Operand b_zero, Operand bias) {
  const Operand product =
      MatMul(Real({a, {a_scale, a_zero}}, -2), Real({b, {b_scale, b_zero}}, -1));
  return bias ? product + RealBias(bias, a_scale, b_scale) : product;
}

Results RequantizeNarrowFloats(const TypedNode& node, Operand a, Operand a_scale, Operand a_zero,
                               Operand b, Operand b_scale, Operand b_zero, Operand y_scale,
                               Operand y_zero) {
  const auto is_byte = [](Operand x) { return kBytes.contains(x.dtype()); };
  if (is_byte(a) && is_byte(b) && is_byte(y_zero)) return {};
  const auto wide = [](Operand scale) { return Cast(scale, DType::kFloat32); };
  const Operand y = MatMulInFloat32(node, a, wide(a_scale), a_zero, b, wide(b_scale), b_zero, {});
  return Apply("QuantizeLinear", {y, Reshape(wide(y_scale), {}), Reshape(y_zero, {})});
}

Results MatMulIfInexact(const TypedNode& node, Operand a, Operand a_scale, Operand a_zero,
                        Operand b, Operand b_scale, Operand b_zero, Operand bias) {
  if (AreBytes(a, a_zero) && AreBytes(b, b_zero) && ShapeMatMul(a, b).sizes.k <= kSafeDepth)
    return {};
  return MatMulInFloat32(node, a, a_scale, a_zero, b, b_scale, b_zero, bias);
}

ops::QuantizedMatMul InferScaledMatMul(const TypedNode& /*node*/, Operand a, Operand a_scale,
                                       Operand a_zero, Operand b, Operand b_scale, Operand b_zero,
                                       Operand bias) {
  ops::MatMul product = ShapeMatMul(a, b);
  if (bias) bias.RequireShape({product.sizes.n});
  product.epilogue.bias = bias;
  return Quantized(std::move(product), {a, {a_scale, a_zero}}, {b, {b_scale, b_zero}}, {});
}

Operand ScaledGemm(const TypedNode& node, Operand a, Operand a_scale, Operand a_zero, Operand b,
                   Operand b_scale, Operand b_zero, Operand c) {
  const auto [left, right] = GemmOperands(node, a, b);
  const Operand product =
      Apply("ScaledMatMul", {left, a_scale * node.Float("alpha"), a_zero, right, b_scale, b_zero});
  if (!c || node.Float("beta") == 0) return product;
  c.RequireBroadcastsTo(product.shape());
  return product + c * node.Float("beta");
}

Operand ConvInFloat32(const TypedNode& node, Operand x, Operand x_scale, Operand x_zero, Operand w,
                      Operand w_scale, Operand w_zero, Operand bias) {
  return Apply("Conv", {Real({x, {x_scale, x_zero}}, 1), Real({w, {w_scale, w_zero}}, 0), bias},
               node.attributes());
}

Results ConvIfInexact(const TypedNode& node, Operand x, Operand x_scale, Operand x_zero, Operand w,
                      Operand w_scale, Operand w_zero, Operand bias) {
  if (AreBytes(x, x_zero) && AreBytes(w, w_zero) && w.rank() > 0 &&
      Product(w.shape(), 1, w.rank()) <= kSafeDepth)
    return {};
  return ConvInFloat32(node, x, x_scale, x_zero, w, w_scale, w_zero, bias);
}

ops::QuantizedConv InferScaledConv(const TypedNode& node, Operand x, Operand x_scale,
                                   Operand x_zero, Operand w, Operand w_scale, Operand w_zero,
                                   Operand bias) {
  return Quantized(ShapeConv(node, x, w, bias), {x, {x_scale, x_zero}}, {w, {w_scale, w_zero}}, {});
}

// The left operand has one scale, and the right one may have one for each column or filter.
OpDefinition& DefineScaled(OpRegistry& ops, std::string_view name, Traits bias) {
  constexpr DTypeSet kScales = {DType::kFloat32};
  return ops.DefinePrivate(name)
      .Input("A", kStored)
      .Input("a_scale", kScales)
      .Input("a_zero_point", kOptional)
      .Input("B", kStored)
      .Input("b_scale", kScales)
      .Input("b_zero_point", kOptional)
      .Input("bias", kOptional | bias)
      .Output("Y", DType::kFloat32);
}

// Float32 products of dequantised operands, which need not be dequantised to compute them.
void DefineScaledProducts(OpRegistry& ops) {
  constexpr DTypeSet kReal = {DType::kFloat32};
  DefineScaled(ops, "ScaledMatMul", kReal | kSums)
      .Rewrite(MatMulIfInexact)
      .Rule(InferScaledMatMul)
      .Expand(MatMulInFloat32);
  WithGemmAttributes(DefineScaled(ops, "ScaledGemm", kReal)).Expand(ScaledGemm);
  WithConvAttributes(DefineScaled(ops, "ScaledConv", kReal))
      .Rewrite(ConvIfInexact)
      .Rule(InferScaledConv)
      .Expand(ConvInFloat32);
}

}  // namespace

void DefineQuantizedProducts(OpRegistry& ops) {
  DefineScaledProducts(ops);
  ops.Define("MatMulInteger", 10)
      .Input("A", kBytes)
      .Input("B", kBytes)
      .Input("a_zero_point", kOptional)
      .Input("b_zero_point", kOptional)
      .Output("Y", DType::kInt32)
      .Rule(InferMatMulInteger)
      .Expand(MatMulInInt32);
  ops.Define("QLinearMatMul", 10)
      .Input("a", kBytes | kNarrowFloats)
      .Input("a_scale", kFloats)
      .Input("a_zero_point", kStored)
      .Input("b", kBytes | kNarrowFloats)
      .Input("b_scale", kFloats)
      .Input("b_zero_point", kStored)
      .Input("y_scale", kFloats)
      .Input("y_zero_point", kBytes | kNarrowFloats)
      .Output("y", TypeSource{.input = "y_zero_point"})
      .Rewrite(RequantizeNarrowFloats)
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

}  // namespace sluice
