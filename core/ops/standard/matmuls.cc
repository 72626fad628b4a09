// MatMul and Gemm.

#include "core/ops/standard/matmuls.h"

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

Shape BatchOf(Operand x) {
  return {x.shape().begin(), x.shape().end() - std::min<int64_t>(2, x.rank())};
}

ops::MatMul InferMatMul(const TypedNode& /*node*/, Operand a, Operand b) {
  b.RequireTypeOf(a);
  return ShapeMatMul(a, b);
}

// A factor such as 0.5 must not be truncated before it meets integers.
Operand Scaled(Operand x, double factor) {
  return factor == 1 || kFloats.contains(x.dtype())
             ? x * factor
             : Cast(Cast(x, DType::kFloat64) * factor, x.dtype());
}

Operand Gemm(const TypedNode& node, Operand a, Operand b, Operand c) {
  const auto [left, right] = GemmOperands(node, a, b);
  b.RequireTypeOf(a);
  if (c) c.RequireTypeOf(a);
  const float alpha = node.Float("alpha");
  const float beta = node.Float("beta");

  // A fused kernel adds a bias before it rounds to half precision. Anything else needs float32.
  const bool folds = a.is_constant() && b.is_constant();
  const bool plain =
      alpha == 1 && (!c || (!folds && beta == 1 && c.shape() == Shape{right.shape()[1]}));
  const DType dtype = plain ? a.dtype() : Widened(a.dtype());
  return Cast(FinishGemm(node, MatMul(Cast(left, dtype), Cast(right, dtype)), c), a.dtype());
}

}  // namespace

ops::MatMul ShapeMatMul(Operand a, Operand b) {
  a.RequireRank(1, kMaxRank);
  b.RequireRank(1, kMaxRank);
  const MatMulShape sizes = {.batch = BroadcastShapes(BatchOf(a), BatchOf(b)),
                             .m = a.rank() > 1 ? a.shape().end()[-2] : 1,
                             .k = a.shape().back(),
                             .n = b.rank() > 1 ? b.shape().back() : 1};
  Require(sizes.k == b.shape()[b.rank() > 1 ? b.rank() - 2 : 0], "cannot multiply ",
          Dims{a.shape()}, " by ", Dims{b.shape()});
  Shape shape = sizes.batch;
  if (a.rank() > 1) shape.push_back(sizes.m);
  if (b.rank() > 1) shape.push_back(sizes.n);
  CheckShape(shape);
  const double flops = 2 * static_cast<double>(Product(shape)) * static_cast<double>(sizes.k);
  return {
      .outputs = {{a.dtype(), std::move(shape)}}, .a = a, .b = b, .sizes = sizes, .flops = flops};
}

Operand FinishGemm(const TypedNode& node, Operand product, Operand c) {
  const Operand scaled = Scaled(product, node.Float("alpha"));
  if (!c || node.Float("beta") == 0) return scaled;
  c.RequireBroadcastsTo(product.shape());
  return scaled + Scaled(Cast(c, product.dtype()), node.Float("beta"));
}

OpDefinition& WithGemmAttributes(OpDefinition& definition) {
  return definition.Attribute("alpha", 1.0F)
      .Attribute("beta", 1.0F)
      .Attribute("broadcast", 0, Before(7))
      .Attribute("transA", 0)
      .Attribute("transB", 0);
}

std::pair<Operand, Operand> GemmOperands(const TypedNode& node, Operand a, Operand b) {
  node.opset() < 29 ? a.RequireRank(2) : a.RequireRank(1, kMaxRank);
  b.RequireRank(2);
  const auto matrix = [&](Operand x, std::string_view transposed) {
    if (!node.Flag(transposed) || x.rank() < 2) return x;
    Ints order = Iota(x.rank());
    std::swap(order.end()[-1], order.end()[-2]);
    return Transpose(x, order);
  };
  return {matrix(a, "transA"), matrix(b, "transB")};
}

void DefineMatMuls(OpRegistry& ops) {
  constexpr DTypeSet kTypes =
      kFloats | DTypeSet{DType::kInt32, DType::kInt64, DType::kUint32, DType::kUint64};
  ops.Define("MatMul").Input("A", kTypes).Input("B").Output("Y").Rule(InferMatMul);
  WithGemmAttributes(ops.Define("Gemm"))
      .Input("A", kTypes)
      .Input("B")
      .Input("C", kOptional)
      .Output("Y")
      .Expand(Gemm)
      .ComputedBy("MatMul");
}

}  // namespace sluice
