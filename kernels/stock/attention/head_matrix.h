// The keys or the values of one head, as the right operand of a product. Many queries repay packing
// them. A few, as in decoding, read them where they lie.

#pragma once

#include <optional>

#include "kernels/stock/gemm/gemm_block.h"
#include "kernels/stock/gemm/panels.h"

namespace sluice {

class HeadMatrix {
 public:
  static constexpr int64_t kMostUnpackedQueries = 8;

  struct Range {
    int64_t begin;
    int64_t end;
  };

  // Rows of float32, `step` elements apart.
  template <class Float>
  struct Rows {
    Float* data;
    int64_t step;
  };

  // `matrix` is [depth, columns].
  HeadMatrix(const Layout& matrix, int64_t queries);

  int64_t scratch_bytes() const { return packed_bytes_; }

  // Returns what to give to Multiply().
  const std::byte* Prepare(const std::byte* matrix, std::byte* scratch) const;

  // Sums over a part of the depth, for at least a part of the columns. `a` and `c` have whole rows.
  void Multiply(Rows<const float> a, const std::byte* prepared, Rows<float> c, int64_t rows,
                Range depth, Range columns) const;

 private:
  int64_t depth_;
  int64_t depth_step_;
  int64_t column_step_;
  int64_t packed_bytes_ = 0;
  std::optional<Packer> packer_;
  GemmLoops loops_ = FindGemmLoops(DType::kFloat32);
};

}  // namespace sluice
