#include "kernels/stock/blocks/blocks.h"

#include <algorithm>

#include "core/iterator/tile.h"
#include "core/ops/standard/blocks.h"
#include "kernels/stock/blocks/block_loops.h"
#include "kernels/stock/blocks/packing.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"

namespace sluice {
namespace {

// More rows than this repay widening each panel to float32.
constexpr int64_t kMostDecodingRows = 2;

// Of the left operand, which each panel reads anew.
constexpr int64_t kBytesInCache = 256 << 10;

// Its sums are 32-bit integers.
constexpr int64_t kLongestRoundedBlock = 1 << 15;

// A matrix [columns, depth] in panels, with its elements read as `element`.
PackedInput InPanels(Operand matrix, DType given, DType element, KernelBuilder& builder) {
  const Shape shape = {matrix.shape()[0], matrix.shape()[1] * SizeOf(given) / SizeOf(element)};
  const Panels panels(Permuted(Contiguous(element, shape), Ints{1, 0}), 0);
  return {builder, matrix, Contiguous(given, matrix.shape()), panels};
}

// What both kernels have in common: the weights, and the way to cut the work.
class BlockProduct {
 public:
  BlockProduct(const ops::BlockMatMul& op, int64_t element_bytes, KernelBuilder& builder)
      : loops(FindBlockLoops(op.bits)),
        rows(op.rows()),
        depth(op.depth()),
        columns(op.columns()),
        blocks(op.blocks()),
        block(op.block),
        a_(builder.ReadContiguous(op.a)),
        words_(op.codes.shape()[1] / 4),
        rows_at_once_(std::max<int64_t>(kBytesInCache / (depth * element_bytes), 48)),
        cost_(builder.work()),
        codes_(InPanels(op.codes, DType::kUint8, DType::kUint32, builder)),
        scales_(InPanels(op.scales, DType::kFloat32, DType::kFloat32, builder)) {
    if (!op.zero_points) return;
    zeros_type_ = Widened(op.zero_points.dtype());
    zeros_ = InPanels(op.zero_points, zeros_type_, zeros_type_, builder);
  }

  const float* Row(const Call& call, int64_t row) const {
    return call.input<float>(a_) + row * depth;
  }

  // The same, with zeros up to the end of its last block. It lasts until the thread's next call.
  const float* WholeRow(const Call& call, int64_t row) const {
    if (depth == blocks * block) return Row(call, row);
    auto* padded = reinterpret_cast<float*>(TileBuffer(blocks * block * 4));
    std::fill(std::copy_n(Row(call, row), depth, padded), padded + blocks * block, 0);
    return padded;
  }

  // Calls body(panel, first row, rows, where their results go) on parts that cover the product.
  template <class Body>
  void ForEachPart(const Call& call, const Body& body) const {
    const int64_t panels = CeilDiv(columns, width_);
    const int64_t bands = CeilDiv(rows, rows_at_once_);
    const Cost each = cost_ * (1.0 / static_cast<double>(bands * panels));
    call.team.ParallelFor(bands * panels, each, [&](int64_t begin, int64_t end) {
      for (int64_t part = begin; part < end; ++part) {
        const int64_t first = rows * (part / panels) / bands;
        const int64_t column = part % panels * width_;
        body(PanelAt(call, column), first, rows * (part / panels + 1) / bands - first,
             call.output<float>() + first * columns + column);
      }
    });
  }

  BlockLoops loops;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  int64_t blocks;
  int64_t block;

 private:
  BlockPanel PanelAt(const Call& call, int64_t column) const {
    BlockPanel panel = {
        .codes = reinterpret_cast<const uint32_t*>(codes_.Get(call)) + column * words_,
        .scales = reinterpret_cast<const float*>(scales_.Get(call)) + column * blocks,
        .blocks = blocks,
        .block = block,
        .columns = std::min(width_, columns - column)};
    if (zeros_ && zeros_type_ == DType::kUint8) {
      panel.whole_zeros = reinterpret_cast<const uint8_t*>(zeros_->Get(call)) + column * blocks;
    } else if (zeros_) {
      panel.real_zeros = reinterpret_cast<const float*>(zeros_->Get(call)) + column * blocks;
    }
    return panel;
  }

  Input a_;
  int64_t words_;  // Of one column's codes.
  int64_t width_ = FindGemmLoops(DType::kFloat32).panel_width;
  int64_t rows_at_once_;
  Cost cost_;
  PackedInput codes_;
  PackedInput scales_;
  std::optional<PackedInput> zeros_;
  DType zeros_type_ = DType::kUint8;
};

Estimate EstimateIn(DType dtype, const ops::BlockMatMul& op) {
  if (!op.codes.is_constant() || !op.scales.is_constant() ||
      (op.zero_points && !op.zero_points.is_constant())) {
    return Decline("the weights are not constant");
  }
  if (op.depth() == 0) return Decline("an operand is empty");
  return {GemmCost(dtype, op.flops, static_cast<double>(op.codes.bytes() + op.scales.bytes()))};
}

Estimate EstimateInFloats(const ops::BlockMatMul& op) { return EstimateIn(DType::kFloat32, op); }

Kernel MakeInFloats(const ops::BlockMatMul& op, KernelBuilder& builder) {
  return [product = BlockProduct(op, 4, builder),
          gemm = FindGemmLoops(DType::kFloat32)](const Call& call) {
    product.ForEachPart(call, [&](const BlockPanel& panel, int64_t first, int64_t rows, float* c) {
      if (rows <= kMostDecodingRows) {
        for (int64_t row = first; row < first + rows; ++row, c += product.columns)
          product.loops.multiply_row(panel, product.WholeRow(call, row), c);
        return;
      }
      std::byte* const wide = TileBuffer(panel.blocks * panel.block * gemm.panel_width * 4);
      product.loops.widen(panel, reinterpret_cast<float*>(wide));
      MultiplyRows(gemm, reinterpret_cast<const std::byte*>(product.Row(call, first)),
                   product.depth * 4, rows,
                   {.depth = product.depth,
                    .panels = wide,
                    .columns = panel.columns,
                    .c = reinterpret_cast<std::byte*>(c),
                    .c_step = product.columns,
                    .upcoming = wide});
    });
  };
}

Estimate EstimateInBytes(const ops::BlockMatMul& op) {
  if (!op.rounds) return Decline("the node's accuracy_level is not 4");
  if (op.block > kLongestRoundedBlock) return Decline("a block is too long");
  if (FindBlockLoops(op.bits).multiply_rounded == nullptr)
    return Decline("its sums would saturate on this CPU");
  Estimate estimate = EstimateIn(DType::kInt8, op);
  estimate.precision = "int8";
  return estimate;
}

Kernel MakeInBytes(const ops::BlockMatMul& op, KernelBuilder& builder) {
  const int64_t blocks = op.rows() * op.blocks();
  return [product = BlockProduct(op, 1, builder),
          values = builder.ReserveScratch(blocks * op.block),
          scales = builder.ReserveScratch(blocks * 4),
          sums = builder.ReserveScratch(blocks * 4)](const Call& call) {
    const auto rounded_from = [&](int64_t row) {
      const int64_t first = row * product.blocks;
      return RoundedRows{reinterpret_cast<int8_t*>(call.scratch + values) + first * product.block,
                         reinterpret_cast<float*>(call.scratch + scales) + first,
                         reinterpret_cast<float*>(call.scratch + sums) + first};
    };
    const auto depth = static_cast<double>(product.depth);
    call.team.ParallelFor(product.rows, {depth / 2, 5 * depth}, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        product.loops.round(product.WholeRow(call, row), product.blocks, product.block,
                            rounded_from(row));
      }
    });
    product.ForEachPart(call, [&](const BlockPanel& panel, int64_t first, int64_t rows, float* c) {
      product.loops.multiply_rounded(panel, rounded_from(first), rows, c, product.columns);
    });
  };
}

}  // namespace

void OfferBlocks(Backend& backend) {
  OfferPacking(backend);
  backend.Offer<ops::BlockMatMul>({.name = "matmul by blocks",
                                   .estimate = EstimateInFloats,
                                   .make = MakeInFloats,
                                   .traits = {.widens = true}});
  backend.Offer<ops::BlockMatMul>({.name = "8-bit matmul by blocks",
                                   .estimate = EstimateInBytes,
                                   .make = MakeInBytes,
                                   .traits = {.widens = true}});
}

}  // namespace sluice
