// A primitive with weights, and with a bias, a residual and a clamp as its post-ops.

#pragma once

#include <functional>

#include "core/elementwise/formula_loop.h"
#include "kernels/onednn/primitive.h"

namespace sluice {

struct Descriptors {
  Descriptor source;
  Descriptor weights;
  Descriptor bias;  // Empty if there is none.
  Descriptor target;
  dnnl::primitive_attr attributes;
};

using DescribeProduct = std::function<dnnl::primitive_desc(Descriptors)>;

// Why a product could not have that epilogue. Empty if it could.
std::string_view WhyNotEpilogue(const Epilogue& epilogue);

// oneDNN's clamp replaces a NaN with a number. The fast primitive has the clamp and watches for
// that; the exact one lacks it, and our own clamp follows.
class FusedProduct {
 public:
  static constexpr size_t kMostExtras = 4;

  // Reads the epilogue's residual. `extras` are further arguments, such as scales.
  FusedProduct(KernelBuilder& builder, Descriptors descriptors, const Epilogue& epilogue,
               DescribeProduct describe, const std::vector<Argument>& extras = {});

  // The layout that the primitive chose.
  const Descriptor& weights() const { return descriptors_.weights; }

  // `operands` are the source, the weights, the bias and the extras.
  void Run(const Call& call, std::span<const void* const> operands) const;

 private:
  dnnl::primitive_desc Describe(const std::optional<Clamp>& clamp) const;

  Descriptors descriptors_;
  DescribeProduct describe_;
  std::optional<Clamp> clamp_;
  Input residual_;
  std::vector<Argument> arguments_;
  std::unique_ptr<Primitive> fast_;
  std::optional<FormulaLoop> copy_residual_;  // The sum post-op adds to what the output holds.
  std::optional<FormulaLoop> exact_clamp_;
};

}  // namespace sluice
