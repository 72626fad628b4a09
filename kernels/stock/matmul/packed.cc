// MatMul, with its right operand packed in panels.

#include "core/ops/standard/matmuls.h"
#include "core/tensor/storage.h"
#include "kernels/stock/gemm/as_gemm.h"
#include "kernels/stock/gemm/panels.h"
#include "kernels/stock/matmul/matmul.h"

namespace sluice {
namespace {

Estimate EstimateMatMul(const ops::MatMul& product) {
  const DType dtype = Widened(product.a.dtype());
  const auto weights = static_cast<double>(product.b.size());
  const Cost packing = {.cycles = product.b.is_constant() ? 0 : weights / 2};
  return {GemmCost(dtype, product.flops, weights * static_cast<double>(SizeOf(dtype))) + packing};
}

Kernel MakeMatMul(const ops::MatMul& product, KernelBuilder& builder) {
  const MatMulShape& sizes = product.sizes;
  const bool has_dense_rows = sizes.k <= 1 || builder.layout(product.a).strides.back() == 1;
  const Input left = has_dense_rows ? builder.Read(product.a) : builder.ReadContiguous(product.a);
  const EpilogueInputs epilogue = ReadEpilogue(product.epilogue, builder);
  const Layout b = sizes.AsMatrices(builder.layout(product.b), true);
  const Panels panels(b, sizes.batch.size());
  GemmShape shape = AsGemm(product, builder.layout(left), panels.matrix_bytes());
  return [left, epilogue, gemm = Gemm(std::move(shape), builder.threads()),
          right = PackedInput(builder, product.b, panels)](const Call& call) {
    gemm.Run({call.input(left), right.Get(call), call.output(), call.input(epilogue.bias),
              call.input(epilogue.residual)},
             call.team);
  };
}

}  // namespace

void OfferMatMul(Backend& backend) {
  backend.Offer<ops::MatMul>({.name = "packed matmul",
                              .estimate = EstimateMatMul,
                              .make = MakeMatMul,
                              .traits = {.widens = true}});
}

}  // namespace sluice
