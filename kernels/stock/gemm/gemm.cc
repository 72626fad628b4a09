#include "kernels/stock/gemm/gemm.h"

#include <algorithm>

#include "core/backend/costs.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kMaxBlockRows = 32 * GemmLoops::kTileRows;
constexpr int64_t kCacheShare = 256 << 10;  // Half of a small second-level cache.
constexpr int64_t kBlocksPerThread = 4;

// The size of the fewest even parts of `size` that are multiples of `unit` and at most `limit`.
int64_t EvenPart(int64_t size, int64_t limit, int64_t unit) {
  return RoundUp(CeilDiv(size, CeilDiv(size, std::max(limit / unit, int64_t{1}) * unit)), unit);
}

}  // namespace

Gemm::Gemm(GemmShape shape, int threads)
    : shape_(std::move(shape)),
      loops_(shape_.pairs ? FindPairLoops() : FindGemmLoops(shape_.dtype)),
      rows_(CountIterations(shape_.rows)) {
  if (shape_.rows.empty()) shape_.rows.push_back({1, {0}});
  const int64_t row_bytes = std::max<int64_t>(shape_.depth * SizeOf(shape_.dtype), 1);
  const int64_t b_bytes = row_bytes * std::ssize(shape_.taps) * shape_.columns;
  const int64_t batches = CountIterations(shape_.batches);

  // If B stays in cache, short blocks walk A and C in order. If not, each block reads B anew, so
  // blocks are as tall as A's share of the cache allows.
  const int64_t tallest =
      b_bytes <= kCacheShare
          ? 4 * GemmLoops::kTileRows
          : std::clamp(kCacheShare / row_bytes, 8 * GemmLoops::kTileRows, kMaxBlockRows);
  block_rows_ = EvenPart(rows_, tallest, GemmLoops::kTileRows);
  row_blocks_ = CeilDiv(rows_, block_rows_);
  const int64_t wanted =
      threads == 1 ? 1 : CeilDiv(kBlocksPerThread * threads, batches * row_blocks_);
  block_columns_ = EvenPart(shape_.columns, CeilDiv(shape_.columns, wanted), loops_.panel_width);
  column_blocks_ = CeilDiv(shape_.columns, block_columns_);

  const auto products = static_cast<double>(std::ssize(shape_.taps) * shape_.depth) *
                        static_cast<double>(shape_.columns);
  cost_ = GemmCost(shape_.dtype, 2 * products * static_cast<double>(rows_),
                   static_cast<double>(b_bytes)) *
          static_cast<double>(batches);
}

void Gemm::Run(const Operands& operands, Team& team) const {
  team.ForEach(CountIterations(shape_.batches) * column_blocks_ * row_blocks_, team.WidthFor(cost_),
               [&](int64_t block, int) { RunBlock(operands, block); });
}

void Gemm::RunBlock(const Operands& operands, int64_t block) const {
  const int64_t first_row = block % row_blocks_ * block_rows_;
  const int64_t column = block / row_blocks_ % column_blocks_ * block_columns_;
  const Odometer batch(shape_.batches, 4, block / row_blocks_ / column_blocks_);

  std::array<const std::byte*, kMaxBlockRows> storage;
  const std::span rows(storage.data(), std::min(block_rows_, rows_ - first_row));
  const Loop& inner = shape_.rows[0];
  const int64_t step = inner.steps[0];
  Odometer line(std::span(shape_.rows).subspan(1), 1, first_row / inner.size);
  for (int64_t row = 0, at = first_row % inner.size; row < std::ssize(rows);
       at = 0, line.Advance()) {
    const std::byte* start = operands.a + batch.offset(0) + line.offset(0);
    const int64_t end = std::min(inner.size, at + std::ssize(rows) - row);
    while (at < end) rows[row++] = start + at++ * step;
  }

  const int64_t element = SizeOf(shape_.dtype);
  const int64_t c_offset = batch.offset(2) + (first_row * shape_.c_step + column) * element;
  loops_.multiply({
      .rows = rows,
      .taps = shape_.taps,
      .depth = shape_.depth,
      .panels = operands.packed_b + batch.offset(1) +
                column * std::ssize(shape_.taps) * shape_.depth * element,
      .columns = std::min(block_columns_, shape_.columns - column),
      .c = operands.c + c_offset,
      .c_step = shape_.c_step,
      .bias =
          operands.bias == nullptr ? nullptr : operands.bias + batch.offset(3) + column * element,
      .residual = operands.residual == nullptr ? nullptr : operands.residual + c_offset,
      .clamp = shape_.clamp,
  });
}

void MultiplyRows(const GemmLoops& loops, const std::byte* a, int64_t row_step, int64_t count,
                  GemmBlock block) {
  constexpr int64_t kTallest = 8 * GemmLoops::kTileRows;
  constexpr int64_t kOnlyTap = 0;
  const int64_t height =
      count <= kTallest ? count : EvenPart(count, kTallest, GemmLoops::kTileRows);
  const int64_t c_bytes = height * block.c_step * 4;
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
  return CostOfFlops(dtype, flops) + Cost{.bytes = weight_bytes};
}

}  // namespace sluice
