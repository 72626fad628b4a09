// MatMul and Gemm.

#include "kernels/geometry/matmul.h"

#include "core/tensor/storage.h"
#include "kernels/geometry/epilogue.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/compute/gemm.h"
#include "kernels/stock/compute/panels.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

Shape BatchOf(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<int64_t>(2, std::ssize(shape))};
}

Analysis MatMulRule(const Op& op) {
  op.RequireRank(0, 1, kMaxRank);
  op.RequireRank(1, 1, kMaxRank);
  op.RequireType(1, {op.dtype(0)});
  const Shape& a = op.shape(0);
  const Shape& b = op.shape(1);
  const MatMulShape sizes = {.batch = BroadcastShapes(BatchOf(a), BatchOf(b)),
                             .m = a.size() > 1 ? a[a.size() - 2] : 1,
                             .k = a.back(),
                             .n = b.size() > 1 ? b.back() : 1};
  Require(sizes.k == b[b.size() > 1 ? b.size() - 2 : 0], "cannot multiply ", Dims{a}, " by ",
          Dims{b});

  Shape shape = sizes.batch;
  if (a.size() > 1) shape.push_back(sizes.m);
  if (b.size() > 1) shape.push_back(sizes.n);
  CheckShape(shape);
  Analysis analysis = {.outputs = {{op.dtype(0), shape}}, .parameters = sizes};
  analysis.flops = 2 * static_cast<double>(Product(shape)) * static_cast<double>(sizes.k);
  analysis.cost =
      GemmCost(op.dtype(0), analysis.flops, static_cast<double>(BytesOf(op.dtype(1), b)));
  if (!op.operand(1).constant)
    analysis.cost.cycles += static_cast<double>(op.size(1)) / 2;  // Packing.
  if (op.dtype(0) == DType::kFloat32 && b.size() > 1)
    analysis.epilogue = Epilogue{.bias_axis = std::ssize(shape) - 1};
  return analysis;
}

// The layout without its last `count` axes.
Layout Leading(Layout layout, size_t count) {
  layout.shape.resize(layout.shape.size() - count);
  layout.strides.resize(layout.shape.size());
  return layout;
}

Kernel MakeMatMul(KernelBuilder& builder) {
  const auto& sizes = builder.parameters<MatMulShape>();
  const DType dtype = builder.dtype(0);
  if (sizes.k > 1 && builder.input(0).strides.back() != 1) builder.DemandContiguous(0);
  DemandEpilogueInputs(builder);
  const Layout a =
      Broadcast(sizes.AsMatrices(builder.input(0), false), sizes.WithBatch(sizes.m, sizes.k));
  const Layout b = sizes.AsMatrices(builder.input(1), true);
  const Panels panels(b, sizes.batch.size());

  GemmShape shape = {.dtype = dtype,
                     .depth = sizes.k,
                     .columns = sizes.n,
                     .c_step = sizes.n,
                     .clamp = builder.clamp()};
  if (Product(BatchOf(b.shape)) == 1) {  // One B for all: the batch is just more rows.
    const Layout rows = Leading(a, 1);
    shape.rows = MakeLoopNest({&rows, 1}, Iota(std::ssize(rows.shape)));
  } else {
    Layout packed = Contiguous(DType::kUint8, BatchOf(b.shape));
    for (int64_t& stride : packed.strides) stride *= panels.matrix_bytes();
    const std::array operands = {Leading(a, 2), Broadcast(packed, sizes.batch),
                                 Leading(Contiguous(dtype, sizes.WithBatch(sizes.m, sizes.n)), 2),
                                 Broadcast({dtype}, sizes.batch)};
    shape.batches = MakeLoopNest(operands, Iota(std::ssize(sizes.batch)));
    shape.rows = {{sizes.m, {a.strides[sizes.batch.size()] * SizeOf(dtype)}}};
  }

  builder.Describe("packed matmul");
  return [gemm = Gemm(std::move(shape), builder.threads()),
          right = PackedInput(builder, 1, panels)](const Call& call) {
    gemm.Run({call.input(0), right.Get(call), call.output(), call.input(Epilogue::kBias),
              call.input(Epilogue::kResidual)},
             call.team);
  };
}

// A factor such as 0.5 must not be truncated before it meets integers.
Ref Scaled(Ref x, double factor) {
  return factor == 1 || kFloats.contains(x.dtype())
             ? x * factor
             : Cast(Cast(x, DType::kFloat64) * factor, x.dtype());
}

void GemmOp(Expander& op) {
  op.RequireRank(0, 2);
  op.RequireRank(1, 2);
  const Ref a = op.Flag("transA") ? Transpose(op[0], {1, 0}) : op[0];
  const Ref b = op.Flag("transB") ? Transpose(op[1], {1, 0}) : op[1];
  const Ref product = Scaled(MatMul(a, b), op.Float("alpha", 1));
  const float beta = op.Float("beta", 1);
  if (!op.has(2) || beta == 0) return op.Return(product);
  Broadcast(Contiguous(op.dtype(2), op.shape(2)),
            product.shape());  // It may not enlarge the result.
  op.Return(product + Scaled(op[2], beta));
}

}  // namespace

void AddMatMul(Registry& registry) {
  constexpr DTypeSet kTypes =
      kFloats | DTypeSet{DType::kInt32, DType::kInt64, DType::kUint32, DType::kUint64};
  registry.Add({.name = "MatMul",
                .inputs = {2},
                .types = kTypes,
                .rule = MatMulRule,
                .stock = MakeMatMul,
                .widens = true});
  registry.Add({.name = "Gemm",
                .inputs = {2, 3},
                .types = kTypes,
                .composite = GemmOp,
                .computed_by = "MatMul",
                .widens = true});
}

}  // namespace sluice
