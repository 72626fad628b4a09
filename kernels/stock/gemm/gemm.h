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
  bool pairs = false;  // Each int32 of A and B is two int16, which are next along the depth.
};

class Gemm {
 public:
  Gemm(GemmShape shape, int threads);

  struct Operands {
    const std::byte* a = nullptr;
    const std::byte* packed_b = nullptr;
    std::byte* c = nullptr;
    const std::byte* bias = nullptr;
    const std::byte* residual = nullptr;
  };

  void Run(const Operands& operands, Team& team) const;

 private:
  void RunBlock(const Operands& operands, int64_t block) const;

  GemmShape shape_;
  GemmLoops loops_;
  int64_t rows_;
  int64_t block_rows_;
  int64_t block_columns_;
  int64_t row_blocks_;
  int64_t column_blocks_;
  Cost cost_;
};

// One float32 product on the calling thread. A has `count` rows, `row_step` bytes apart; they and
// the taps are left out of `block`.
void MultiplyRows(const GemmLoops& loops, const std::byte* a, int64_t row_step, int64_t count,
                  GemmBlock block);

// Of `flops` operations on weights that take `weight_bytes`.
Cost GemmCost(DType dtype, double flops, double weight_bytes);

}  // namespace sluice
