#include "kernels/stock/gemm/gemm.h"

#include <algorithm>

#include "core/iterator/tile.h"
#include "core/simd/isa.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kCacheShare = 256 << 10;  // Half of a small second-level cache.
constexpr int64_t kBlocksPerThread = 4;
constexpr int64_t kFewestOwnRows = 8 * GemmLoops::kTileRows;

// The size of the fewest even parts of `size` that are multiples of `unit` and at most `limit`.
int64_t EvenPart(int64_t size, int64_t limit, int64_t unit) {
  return RoundUp(CeilDiv(size, CeilDiv(size, std::max(limit / unit, int64_t{1}) * unit)), unit);
}

}  // namespace

GemmBlocks::GemmBlocks(GemmShape shape, int64_t panel_width, int threads, int tile_panels)
    : shape_(std::move(shape)), rows_(CountIterations(shape_.rows)) {
  if (shape_.rows.empty()) shape_.rows.push_back({1, {0}});
  const int64_t row_bytes = std::max<int64_t>(shape_.depth * SizeOf(shape_.dtype), 1);
  const int64_t b_bytes = row_bytes * std::ssize(shape_.taps) * shape_.columns;
  const int64_t batches = CountIterations(shape_.batches);

  // If B stays in cache, short blocks walk A and C in order. If not, each block reads B anew, so
  // blocks are as tall as A's share of the cache allows. Rows of bytes are soon done, so a short
  // block has more of them. Each block widens a compact B anew.
  const int64_t tallest =
      b_bytes <= kCacheShare && !shape_.widener
          ? (SizeOf(shape_.dtype) == 1 ? 16 : 4) * GemmLoops::kTileRows
          : std::clamp(kCacheShare / row_bytes, 8 * GemmLoops::kTileRows, GemmLoops::kMostRows);
  // A thread that has the same rows in each layer finds them in its own cache. But it then reads
  // all of B, which takes rows enough to hide.
  by_rows_ = threads > 1 && rows_ >= threads * kFewestOwnRows;
  const int64_t parts = RoundUp(CeilDiv(rows_, tallest), by_rows_ ? threads : 1);
  block_rows_ = by_rows_ && parts <= kBlocksPerThread * threads
                    ? CeilDiv(rows_, parts)
                    : EvenPart(rows_, tallest, GemmLoops::kTileRows);
  row_blocks_ = CeilDiv(rows_, block_rows_);
  const int64_t wanted =
      threads == 1 ? 1 : CeilDiv(kBlocksPerThread * threads, batches * row_blocks_);
  const int64_t widest = CeilDiv(shape_.columns, wanted);
  const int64_t tile_width = tile_panels * panel_width;
  block_columns_ =
      EvenPart(shape_.columns, widest, widest >= tile_width ? tile_width : panel_width);
  column_blocks_ = CeilDiv(shape_.columns, block_columns_);
}

void GemmBlocks::ForEach(const std::byte* a, const Cost& total, Team& team,
                         absl::FunctionRef<void(const Block&)> body) const {
  const int64_t blocks = CountIterations(shape_.batches) * column_blocks_ * row_blocks_;
  team.ForEach(blocks, team.WidthFor(total), [&](int64_t block, int) {
    const int64_t first_row =
        (by_rows_ ? block / column_blocks_ : block) % row_blocks_ * block_rows_;
    const int64_t column =
        (by_rows_ ? block : block / row_blocks_) % column_blocks_ * block_columns_;
    const Odometer batch(shape_.batches, 4, block / row_blocks_ / column_blocks_);

    std::array<const std::byte*, GemmLoops::kMostRows> storage;
    const std::span rows(storage.data(), std::min(block_rows_, rows_ - first_row));
    const Loop& inner = shape_.rows[0];
    const int64_t step = inner.steps[0];
    Odometer line(std::span(shape_.rows).subspan(1), 1, first_row / inner.size);
    for (int64_t row = 0, at = first_row % inner.size; row < std::ssize(rows);
         at = 0, line.Advance()) {
      const std::byte* start = a + batch.offset(0) + line.offset(0);
      const int64_t end = std::min(inner.size, at + std::ssize(rows) - row);
      while (at < end) rows[row++] = start + at++ * step;
    }
    body({rows, first_row, column, std::min(block_columns_, shape_.columns - column),
          batch.offsets()});
  });
}

Gemm::Gemm(GemmShape given, int threads)
    : loops_(FindGemmLoops(given.dtype)),
      activation_(given.activation),
      blocks_(std::move(given), loops_.panel_width, threads, loops_.tile_panels) {
  const GemmShape& shape = blocks_.shape();
  const auto weights = static_cast<double>(std::ssize(shape.taps) * shape.depth) *
                       static_cast<double>(shape.columns);
  cost_ = GemmCost(shape.dtype, 2 * weights * static_cast<double>(CountIterations(shape.rows)),
                   weights * static_cast<double>(SizeOf(shape.dtype))) *
          static_cast<double>(CountIterations(shape.batches));
}

void Gemm::Run(const Operands& operands, Team& team) const {
  const GemmShape& shape = blocks_.shape();
  const int64_t sum_size = SizeOf(Widened(shape.dtype));
  const int64_t column_bytes = std::ssize(shape.taps) * shape.depth *
                               SizeOf(shape.widener ? shape.widener->stored() : shape.dtype);
  blocks_.ForEach(operands.a, cost_, team, [&](const GemmBlocks::Block& block) {
    const int64_t c_offset = (block.batch[2] + block.first_row * shape.c_step + block.column) *
                             (shape.narrow ? 2 : sum_size);
    const int64_t bias_offset = (block.batch[3] + block.column) * sum_size;
    const GemmBlock product = {
        .rows = block.rows,
        .taps = shape.taps,
        .depth = shape.depth,
        .panels = operands.packed_b + block.batch[1] + block.column * column_bytes,
        .columns = block.columns,
        .c = operands.c + c_offset,
        .c_step = shape.c_step,
        .bias = operands.bias == nullptr ? nullptr : operands.bias + bias_offset,
        .residual = operands.residual == nullptr ? nullptr : operands.residual + c_offset,
        .clamp = shape.clamp,
        .activation = activation_,
        .narrow = shape.narrow,
    };
    shape.widener ? MultiplyCompact(product, block.column, *shape.widener)
                  : loops_.multiply(product);
  });
}

void Gemm::MultiplyCompact(GemmBlock block, int64_t column, const PanelWidener& widener) const {
  const int64_t depth = std::ssize(block.taps) * block.depth;
  const int64_t width = loops_.panel_width;
  std::byte* const wide = TileBuffer(depth * width * 4);
  block.upcoming = std::exchange(block.panels, wide);
  for (const int64_t end = column + block.columns; column < end; column += width) {
    widener.Widen(block.upcoming, depth, column, reinterpret_cast<float*>(wide));
    block.upcoming += depth * width * SizeOf(widener.stored());
    block.columns = std::min(width, end - column);
    loops_.multiply(block);
    block.c += width * 4;
    if (block.bias != nullptr) block.bias += width * 4;
    if (block.residual != nullptr) block.residual += width * 4;
  }
}

void MultiplyRows(const GemmLoops& loops, const std::byte* a, int64_t row_step, int64_t count,
                  GemmBlock block) {
  constexpr int64_t kTallest = 8 * GemmLoops::kTileRows;
  constexpr int64_t kOnlyTap = 0;
  const int64_t height =
      count <= kTallest ? count : EvenPart(count, kTallest, GemmLoops::kTileRows);
  const int64_t c_bytes = height * block.c_step * (block.narrow ? 2 : 4);
  std::array<const std::byte*, kTallest> rows;
  block.taps = {&kOnlyTap, 1};
  for (int64_t first = 0;; block.c += c_bytes) {
    block.rows = std::span(rows).first(std::min(height, count - first));
    for (size_t row = 0; row < block.rows.size(); ++row) rows[row] = a + first++ * row_step;
    loops.multiply(block);
    if (first == count) return;
    if (block.residual != nullptr) block.residual += c_bytes;
  }
}

Cost GemmCost(DType dtype, double flops, double weight_bytes) {
  // Two multiply-adds of 32 bytes in each cycle, which is what many CPUs with AVX-512 do too.
  const double per_cycle = 4.0 * std::min(VectorBytes(), 32) / static_cast<double>(SizeOf(dtype));
  return {flops / per_cycle, weight_bytes};
}

}  // namespace sluice
