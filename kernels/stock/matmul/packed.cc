// MatMul, with its right operand packed in panels.

#include "core/ops/standard/matmuls.h"
#include "core/tensor/storage.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"
#include "kernels/stock/matmul/matmul.h"

namespace sluice {
namespace {

// The layout without its last `count` axes.
Layout Leading(Layout layout, size_t count) {
  layout.shape.resize(layout.shape.size() - count);
  layout.strides.resize(layout.shape.size());
  return layout;
}

Estimate EstimateMatMul(const ops::MatMul& product) {
  const DType dtype = Widened(product.a.dtype());
  const auto weights = static_cast<double>(product.b.size());
  const Cost packing = {.cycles = product.b.is_constant() ? 0 : weights / 2};
  return {GemmCost(dtype, product.flops, weights * static_cast<double>(SizeOf(dtype))) + packing};
}

Kernel MakeMatMul(const ops::MatMul& product, KernelBuilder& builder) {
  const MatMulShape& sizes = product.sizes;
  const DType dtype = builder.dtype(product.a);
  const bool has_dense_rows = sizes.k <= 1 || builder.layout(product.a).strides.back() == 1;
  const Input left = has_dense_rows ? builder.Read(product.a) : builder.ReadContiguous(product.a);
  const EpilogueInputs epilogue = ReadEpilogue(product.epilogue, builder);
  const Layout a =
      Broadcast(sizes.AsMatrices(builder.layout(left), false), sizes.WithBatch(sizes.m, sizes.k));
  const Layout b = sizes.AsMatrices(builder.layout(product.b), true);
  const Shape matrices = Leading(b, 2).shape;
  const Panels panels(b, sizes.batch.size());

  GemmShape shape = {.dtype = dtype,
                     .depth = sizes.k,
                     .columns = sizes.n,
                     .c_step = sizes.n,
                     .clamp = product.epilogue.clamp};
  if (Product(matrices) == 1) {  // One B for all: the batch is just more rows.
    const Layout rows = Leading(a, 1);
    shape.rows = MakeLoopNest({&rows, 1}, Iota(std::ssize(rows.shape)));
  } else {
    Layout packed = Contiguous(DType::kUint8, matrices);
    for (int64_t& stride : packed.strides) stride *= panels.matrix_bytes();
    const std::array operands = {Leading(a, 2), Broadcast(packed, sizes.batch),
                                 Leading(Contiguous(dtype, sizes.WithBatch(sizes.m, sizes.n)), 2),
                                 Broadcast({dtype}, sizes.batch)};
    shape.batches = MakeLoopNest(operands, Iota(std::ssize(sizes.batch)));
    shape.rows = {{sizes.m, {a.strides[sizes.batch.size()] * SizeOf(dtype)}}};
  }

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
