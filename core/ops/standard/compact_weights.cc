// Float32 ops that read their weights as the file stores them: in half precision, or in 8 bits with
// a scale. core/passes/keep_weights_compact.cc emits them, having checked the weights.

#include "core/ops/compose.h"
#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/matmuls.h"

namespace sluice {
namespace {

ops::Conv InferConv(const TypedNode& node, Operand image, Operand weights, Operand scale,
                    Operand zero_point, Operand bias) {
  ops::Conv conv = ShapeConv(node, image, weights, bias);
  conv.steps = {scale, zero_point};
  return conv;
}

ops::MatMul InferMatMul(const TypedNode& /*node*/, Operand a, Operand weights, Operand scale,
                        Operand zero_point) {
  ops::MatMul product = ShapeMatMul(a, weights);
  product.steps = {scale, zero_point};
  return product;
}

Operand Gemm(const TypedNode& node, Operand a, Operand weights, Operand scale, Operand zero_point,
             Operand c) {
  const auto [left, right] = GemmOperands(node, a, weights);
  return FinishGemm(node, Apply("CompactMatMul", {left, right, scale, zero_point}), c);
}

// Of rows of a matrix. The scale and zero point are shaped to broadcast against that.
Operand Gather(const TypedNode& /*node*/, Operand indices, Operand table, Operand scale,
               Operand zero_point) {
  const auto rows_of = [&](Operand x) {
    return Cast(x.shape()[0] == 1 ? Reshape(x, {x.size()}) : Apply("Gather", {x, indices}),
                DType::kFloat32);
  };
  const Operand rows = Cast(Apply("Gather", {table, indices}), DType::kFloat32);
  if (!scale) return rows;
  return (zero_point ? rows - rows_of(zero_point) : rows) * rows_of(scale);
}

OpDefinition& DefineCompact(OpRegistry& ops, std::string_view name, Traits first) {
  return ops.DefinePrivate(name)
      .Input("X", first)
      .Input("W")
      .Input("scale", kOptional)
      .Input("zero_point", kOptional)
      .Output("Y", DType::kFloat32);
}

}  // namespace

void DefineCompactWeights(OpRegistry& ops) {
  constexpr DTypeSet kReal = {DType::kFloat32};
  WithConvAttributes(DefineCompact(ops, "CompactConv", kReal))
      .Input("B", kOptional | kReal)
      .Rule(InferConv);
  DefineCompact(ops, "CompactMatMul", kReal).Rule(InferMatMul);
  WithGemmAttributes(DefineCompact(ops, "CompactGemm", kReal))
      .Input("C", kOptional | kReal)
      .Expand(Gemm);
  DefineCompact(ops, "CompactGather", {}).Attribute("axis", 0).Expand(Gather);
}

}  // namespace sluice
