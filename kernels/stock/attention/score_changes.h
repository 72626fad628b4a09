// The formulas on either side of the softmax, as exporters write them out.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/elementwise/formula_loop.h"
#include "core/ops/standard/groups.h"

namespace sluice {

// The usual formula before the softmax, which the softmax can apply as it reads.
struct ScaleAndMask {
  float scale = 1;
  std::optional<int> mask;  // Among the extras.
};

// `extras` are the matrices of the change's, here and below.
std::optional<ScaleAndMask> AsScaleAndMask(const ops::ScoreChange& change,
                                           std::span<const Layout> extras);

// Any other, which changes a block of scores in place.
class ScoreLoop {
 public:
  ScoreLoop() = default;  // It changes nothing.

  // A block has that shape, or else `last_rows`.
  ScoreLoop(const Formula& formula, std::span<const Layout> extras, const Shape& block,
            int64_t last_rows);

  void Run(float* scores, int64_t rows, absl::FunctionRef<const std::byte*(int)> extra) const;

 private:
  int extras_ = 0;
  int64_t rows_ = 0;
  std::vector<FormulaLoop> loops_;
};

}  // namespace sluice
