// The right operand of a product of bytes, in the form that ByteGemmBlock reads.
//
// Each panel holds the int32 total of each of its columns, and then for each run along the depth,
// that run of every column in turn. Unsigned bytes are shifted to signed ones. Each tap is padded
// with 0 to whole runs.

#pragma once

#include "core/backend/kernel_builder.h"
#include "kernels/stock/quantized/byte_gemm.h"

namespace sluice {

// Packed once if it is a constant, or else in each run's scratch.
class BytePanels {
 public:
  // Laid out as `by_column`, `b` is [matrices, columns, taps, depth].
  BytePanels(Operand b, const Layout& by_column, int64_t columns, int64_t taps, int64_t depth,
             const ByteGemmLoops& loops, KernelBuilder& builder);

  int64_t matrix_bytes() const { return format_.matrix_bytes(); }
  int64_t OffsetOf(int64_t column) const { return format_.OffsetOf(column); }
  const std::byte* Get(const Call& call) const;

 private:
  struct Format {
    ByteGemmLoops loops;
    int64_t matrices;
    int64_t columns;
    int64_t taps;
    int64_t depth;
    uint8_t flip;

    int64_t OffsetOf(int64_t column) const {
      return column * (4 + taps * RoundUp(depth, loops.run));
    }
    int64_t matrix_bytes() const { return OffsetOf(RoundUp(columns, loops.lanes)); }

    // Where a column lies among all those of all matrices.
    struct Place {
      int64_t total;
      int64_t first_run;
      int64_t run_step;
    };
    Place PlaceOf(int64_t index) const;

    void Pack(const uint8_t* by_column, std::byte* packed, Team& team) const;
    void Unpack(const std::byte* packed, uint8_t* by_column) const;
  };

  Format format_;
  Input input_;
  int64_t scratch_ = 0;
  std::shared_ptr<const std::byte> constant_;
};

}  // namespace sluice
