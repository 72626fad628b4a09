// MatMul, with its right operand packed in panels.

#include "core/ops/standard/matmuls.h"
#include "kernels/stock/gemm/as_gemm.h"
#include "kernels/stock/gemm/right_operand.h"
#include "kernels/stock/matmul/matmul.h"

namespace sluice {
namespace {

Estimate EstimateIn(DType dtype, const ops::MatMul& product) {
  const Shape& result = product.outputs[0].shape;
  const Load data = {.data_bytes =
                         StreamedBytes(product.a.shape(), dtype) + StreamedBytes(result, dtype)};
  return {.work = CostOfActivation(product.epilogue, result),
          .load = LoadOfProduct(product.flops, product.b, result, product.sizes.n, dtype) + data};
}

Kernel KernelFor(const ops::MatMul& product, Input left, KernelBuilder& builder) {
  const EpilogueInputs epilogue = ReadEpilogue(product.epilogue, builder);
  RightOperand right = PackRight(product, builder.layout(left).dtype, builder);
  GemmShape shape = AsGemm(product, builder.layout(left), right.matrix_bytes);
  shape.narrow = builder.output().dtype == DType::kBFloat16;
  shape.widener = std::move(right.widener);
  return [left, epilogue, gemm = Gemm(std::move(shape), builder.threads()),
          right = std::move(right.packed)](const Call& call) {
    gemm.Run({call.input(left), right.Get(call), call.output(), call.input(epilogue.bias),
              call.input(epilogue.residual)},
             call.team);
  };
}

Estimate EstimateMatMul(const ops::MatMul& product) {
  return EstimateIn(Widened(product.a.dtype()), product);
}

// In a layer's x Wᵀ, packing would transpose all of W in each run. (W xᵀ)ᵀ reads W where it lies,
// and moves only x and the result.
bool MovesLessWhenSwapped(const ops::MatMul& product, const KernelBuilder& builder) {
  const auto is_varying_matrix = [](Operand x) { return x.rank() == 2 && !x.is_constant(); };
  return is_varying_matrix(product.a) && is_varying_matrix(product.b) && !product.epilogue.bias &&
         !product.epilogue.residual && builder.layout(product.b).strides[0] == 1 &&
         product.a.size() + Product(product.outputs[0].shape) < product.b.size();
}

Kernel MakeSwapped(const ops::MatMul& product, KernelBuilder& builder) {
  const MatMulShape& sizes = product.sizes;
  const Layout b = builder.layout(product.b);
  const Panels panels(Permuted(builder.layout(product.a), Ints{1, 0}), 0);
  builder.Produce(WithInnermost(b.dtype, {sizes.m, sizes.n}, 0));
  builder.Describe("packed matmul, operands swapped");
  GemmShape shape = {.dtype = b.dtype,
                     .depth = sizes.k,
                     .columns = sizes.m,
                     .c_step = sizes.m,
                     .clamp = product.epilogue.clamp,
                     .activation = product.epilogue.activation};
  shape.rows = {{sizes.n, {b.strides[1] * SizeOf(b.dtype)}}};
  return [rows = builder.Read(product.b), packed = PackedInput(builder, product.a, panels),
          gemm = Gemm(std::move(shape), builder.threads())](const Call& call) {
    gemm.Run({call.input(rows), packed.Get(call), call.output()}, call.team);
  };
}

Kernel MakeMatMul(const ops::MatMul& product, KernelBuilder& builder) {
  if (MovesLessWhenSwapped(product, builder)) return MakeSwapped(product, builder);
  return KernelFor(product, builder.ReadDenseRows(product.a), builder);
}

Estimate EstimateInBFloat16(const ops::MatMul& product) {
  const std::string_view why = WhyNotInPairs(product.b, product.sizes.k);
  return why.empty() ? InBFloat16(EstimateIn(DType::kBFloat16, product), product.a) : Decline(why);
}

Kernel MakeInBFloat16(const ops::MatMul& product, KernelBuilder& builder) {
  RequirePairs();
  return KernelFor(
      product, builder.Read(product.a, Contiguous(DType::kBFloat16, product.a.shape())), builder);
}

}  // namespace

void OfferMatMul(Backend& backend) {
  backend.Offer<ops::MatMul>({.name = "packed matmul",
                              .estimate = EstimateMatMul,
                              .make = MakeMatMul,
                              .traits = {.widens = true}});
  backend.Offer<ops::MatMul>(
      {.name = "bfloat16 matmul",
       .estimate = EstimateInBFloat16,
       .make = MakeInBFloat16,
       .traits = {.widens = true, .writes_narrow = true, .needs_reuse = true}});
}

}  // namespace sluice
