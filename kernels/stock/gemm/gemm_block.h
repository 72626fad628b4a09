// The innermost loops of matrix multiplication, which convolution shares.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/elementwise/array_function.h"
#include "core/ops/clamp.h"
#include "core/tensor/dtype.h"

namespace sluice {

// C = clamp(A B + bias + residual), or activation(A B + bias).
//
// A row of A is not one run of memory but `depth` elements at each of several taps, which lets a
// convolution read its image in place. B is packed in panels: for each run of `panel_width`
// columns, every row in turn. With bfloat16, two rows go together, in pairs of elements.
struct GemmBlock {
  std::span<const std::byte* const> rows;
  std::span<const int64_t> taps;  // Offsets in bytes from a row's start.
  int64_t depth = 0;
  const std::byte* panels = nullptr;
  int64_t columns = 0;
  std::byte* c = nullptr;
  int64_t c_step = 0;                   // In elements, for the residual too.
  const std::byte* bias = nullptr;      // One for each column; may be null.
  const std::byte* residual = nullptr;  // May be null, or be C.
  std::optional<Clamp> clamp;
  ArrayFunction activation;
  bool narrow = false;                  // Of bfloat16 operands: C and the residual are so too.
  const std::byte* upcoming = nullptr;  // To fetch meanwhile, in place of the next panel.
};

struct GemmLoops {
  static constexpr int64_t kTileRows = 6;
  static constexpr int64_t kMostRows = 32 * kTileRows;  // Of a block.

  void (*multiply)(const GemmBlock&) = nullptr;
  int64_t panel_width = 0;
  int tile_panels = 1;  // It is fastest on a multiple of this many panels.
};

// For float32, float64, and 32- and 64-bit integers, which wrap around. For bfloat16, with float32
// sums and an even depth, `multiply` is null unless the CPU has an instruction for it.
GemmLoops FindGemmLoops(DType dtype);

}  // namespace sluice
