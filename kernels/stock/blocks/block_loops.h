// The innermost loops of a product with weights in blocks. They decode the weights in registers.
//
// The codes are packed in panels as if each four bytes were one float32 of gemm_block.h, and so are
// the scales and zero points, with a row for each block.

#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice {

struct BlockPanel {
  const uint32_t* codes;
  const float* scales;
  const uint8_t* whole_zeros;  // At most one of these two is set.
  const float* real_zeros;
  int64_t blocks;
  int64_t block;  // Its codes.
  int64_t columns;
};

// Rows of the left operand, with each block rounded to 8 bits.
struct RoundedRows {
  int8_t* values;  // In the order in which the loops meet their weights.
  float* scales;   // For each block, as is the next.
  float* sums;     // Of its values.
};

struct BlockLoops {
  // `a` has whole blocks, here and below.
  void (*multiply_row)(const BlockPanel&, const float* a, float* c);

  // Writes a panel of gemm_block.h.
  void (*widen)(const BlockPanel&, float* panel);

  void (*round)(const float* a, int64_t blocks, int64_t block, const RoundedRows& rounded);

  // Null where the sums would saturate.
  void (*multiply_rounded)(const BlockPanel&, const RoundedRows& a, int64_t rows, float* c,
                           int64_t c_step);
};

BlockLoops FindBlockLoops(int64_t bits);

}  // namespace sluice
