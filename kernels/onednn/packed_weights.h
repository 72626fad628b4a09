// Puts constant weights into the layout that a primitive chose.

#pragma once

#include "kernels/onednn/primitive.h"

namespace sluice {

// Names the view as well as the target, since nodes may read one weight in different ways.
std::string FormatOf(const Layout& plain, const Descriptor& chosen);

// Why they could not be. Empty if they can.
std::string_view WhyNotPacked(Operand weights);

// `plain` is a view of the weights as the builder has them, in the shape of `chosen`. Both decline
// weights that are not finite: oneDNN skips the padding, where the stock kernels multiply by 0.
std::shared_ptr<const std::byte> PackWeights(KernelBuilder& builder, Operand weights,
                                             const Layout& plain, const Descriptor& chosen);

// For split.h. `chosen` is three times as long as `plain` along `depth_axis`.
std::shared_ptr<const std::byte> PackSplitWeights(KernelBuilder& builder, Operand weights,
                                                  const Layout& plain, int64_t depth_axis,
                                                  const Descriptor& chosen);

}  // namespace sluice
