// 3x3 convolution by Winograd's method: transform tiles of the image, do 36 matrix products, and
// transform back.

#pragma once

#include <memory>

#include "kernels/geometry/window.h"
#include "kernels/stock/compute/gemm_block.h"
#include "kernels/stock/compute/winograd_transforms.h"

namespace sluice {

class Winograd {
 public:
  static bool Supports(const Op& op, const Convolution& conv);
  static Cost CostOf(const Op& op, const Window& window);

  // The image and the output are channels-last.
  explicit Winograd(KernelBuilder& builder);

  // Throws NeedsExactRun if any sum is not finite.
  void Run(const Call& call) const;

 private:
  // Floats from one plane of a batch to the next.
  int64_t PlaneStep(int64_t channels) const;

  void RunBatch(const Call& call, int64_t first, int64_t count, float* scratch) const;

  WindowAxis down_;
  WindowAxis across_;
  int64_t inputs_;
  int64_t outputs_;
  Clamp clamp_;
  GemmLoops loops_;
  int64_t tiles_;
  int64_t batch_tiles_;  // How many go through the three steps together.
  int threads_;            // How many batches run at once. With one, the threads share each step.
  int64_t scratch_;
  int64_t plane_bytes_;  // Of the weights.
  std::shared_ptr<const std::byte> weights_;
};

}  // namespace sluice
