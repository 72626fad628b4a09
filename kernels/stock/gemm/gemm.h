// Batches of matrix products, cut into blocks that suit the caches and the threads.

#pragma once

#include <optional>
#include <vector>

#include "core/iterator/loop_nest.h"
#include "core/threading/team.h"
#include "kernels/stock/gemm/gemm_block.h"
#include "kernels/stock/gemm/panel_widener.h"

namespace sluice {

struct GemmShape {
  DType dtype = DType::kFloat32;  // Of A.
  LoopNest rows;                  // From each row of A to the next.
  std::vector<int64_t> taps = {0};
  int64_t depth = 0;
  int64_t columns = 0;
  int64_t c_step = 0;  // In elements.
  LoopNest batches;    // Steps through A and packed B in bytes, and C and the bias in elements.
  std::optional<Clamp> clamp;
  const Function* activation = nullptr;
  bool narrow = false;                  // As in GemmBlock.
  std::optional<PanelWidener> widener;  // If B is compact.
};

class GemmBlocks {
 public:
  GemmBlocks(GemmShape shape, int64_t panel_width, int threads, int tile_panels = 1);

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
  bool by_rows_;  // The threads divide the rows, and not the columns.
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
  void MultiplyCompact(GemmBlock block, int64_t column, const PanelWidener& widener) const;

  GemmLoops loops_;
  ArrayFunction activation_;
  GemmBlocks blocks_;
  Cost cost_;
};

// One product of float32 or bfloat16 on the calling thread. A has `count` rows, `row_step` bytes
// apart; they and the taps are left out of `block`.
void MultiplyRows(const GemmLoops& loops, const std::byte* a, int64_t row_step, int64_t count,
                  GemmBlock block);

// Of `flops` operations on weights that take `weight_bytes`. Rough, for sharing them among threads.
Cost GemmCost(DType dtype, double flops, double weight_bytes);

}  // namespace sluice
