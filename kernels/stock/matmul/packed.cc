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

Kernel MakeMatMul(const ops::MatMul& product, KernelBuilder& builder) {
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
