// Batches of matrix products, cut into blocks that suit the caches and the threads.

#pragma once

#include <optional>
#include <vector>

#include "core/elementwise/map.h"
#include "core/iterator/loop_nest.h"
#include "core/registry/kernel.h"
#include "kernels/stock/compute/gemm_block.h"

namespace sluice {

// Rearranges B into the panels that GemmBlock describes.
class Packer {
 public:
  // `b` is [matrices..., depth..., columns], with any strides; `matrix_axes` says how many come
  // first.
  Packer(const Layout& b, size_t matrix_axes);

  int64_t bytes() const { return bytes_; }
  int64_t matrix_bytes() const { return matrix_bytes_; }
  // Names the view as well as the panels, since nodes may read one weight in different ways.
  const std::string& format() const { return format_; }
  void Pack(const std::byte* b, std::byte* packed, Team& team) const;

 private:
  int64_t panel_width_;
  std::string format_;
  int64_t matrix_bytes_ = 0;
  int64_t bytes_ = 0;
  std::optional<Map> whole_panels_;
  std::optional<Map> last_panel_;
  int64_t last_source_ = 0;
  int64_t last_target_ = 0;
  int64_t panel_bytes_ = 0;
};

// A kernel's input in packed form: made once if it is a constant, or else in each run's scratch.
class PackedInput {
 public:
  PackedInput(KernelBuilder& builder, int input, Packer packer);
  const std::byte* Get(const Call& call) const;

 private:
  int input_;
  Packer packer_;
  std::shared_ptr<const std::byte> constant_;
  int64_t scratch_ = 0;
};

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

// Of `flops` operations on weights that take `weight_bytes`.
Cost GemmCost(DType dtype, double flops, double weight_bytes);

}  // namespace sluice
