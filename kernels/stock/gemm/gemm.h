// Batches of matrix products, cut into blocks that suit the caches and the threads.

#pragma once

#include <optional>
#include <vector>

#include "core/iterator/loop_nest.h"
#include "core/threading/team.h"
#include "kernels/stock/gemm/gemm_block.h"

namespace sluice {

struct GemmShape {
  DType dtype = DType::kFloat32;
  LoopNest rows;  // From each row of A to the next.
  std::vector<int64_t> taps = {0};
  int64_t depth = 0;
  int64_t columns = 0;
  int64_t c_step = 0;  // In elements.
  LoopNest batches;    // Steps through A, packed B, C and the bias.
  std::optional<Clamp> clamp;
};

class GemmBlocks {
 public:
  GemmBlocks(GemmShape shape, int64_t panel_width, int threads);

  struct Block {
    std::span<const std::byte* const> rows;
    int64_t first_row;
    int64_t column;
    int64_t columns;
    std::span<const int64_t> batch;  // Its offsets, as GemmShape::batches has them.
  };

  const GemmShape& shape() const { return shape_; }

  void ForEach(const std::byte* a, const Cost& total, Team& team,
               absl::FunctionRef<void(const Block&)> body) const;

 private:
  GemmShape shape_;
  int64_t rows_;
  int64_t block_rows_;
  int64_t block_columns_;
  int64_t row_blocks_;
  int64_t column_blocks_;
};

class Gemm {
 public:
  Gemm(GemmShape given, int threads);

  struct Operands {
    const std::byte* a = nullptr;
    const std::byte* packed_b = nullptr;
    std::byte* c = nullptr;
    const std::byte* bias = nullptr;
    const std::byte* residual = nullptr;
  };

  void Run(const Operands& operands, Team& team) const;

 private:
  GemmLoops loops_;
  GemmBlocks blocks_;
  Cost cost_;
};

// One float32 product on the calling thread. A has `count` rows, `row_step` bytes apart; they and
// the taps are left out of `block`.
void MultiplyRows(const GemmLoops& loops, const std::byte* a, int64_t row_step, int64_t count,
                  GemmBlock block);

// Of `flops` operations on weights that take `weight_bytes`.
Cost GemmCost(DType dtype, double flops, double weight_bytes);

}  // namespace sluice
