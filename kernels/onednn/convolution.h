// A Conv, or a MatMul with one constant matrix, as oneDNN's convolution. That does a dense layer a
// sixth faster than its matmul.

#pragma once

#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"
#include "kernels/onednn/fused_product.h"

namespace sluice {

class Convolution {
 public:
  explicit Convolution(const ops::Conv& conv);
  explicit Convolution(const ops::MatMul& product);

  Operand source() const { return source_; }
  Operand weights() const { return weights_; }
  const Epilogue& epilogue() const { return epilogue_; }
  int64_t groups() const { return groups_; }
  int64_t depth() const { return image_[1] / groups_; }  // Of one tap.
  int64_t filters() const { return result_[1]; }
  bool is_depthwise() const { return depth() == 1 && groups_ > 1; }

  // oneDNN is at its best with it: it has channels enough, and is neither dilated nor along one
  // axis.
  bool is_common() const;

  // Whatever the types. Empty if oneDNN may be asked.
  std::string_view WhyNot() const;

  // With operands of `dtype`, and a depth of that many elements once it is padded.
  Load LoadOf(DType dtype, int64_t computed_depth) const;

  // Also gives the output its layout.
  Input ReadSource(DType dtype, KernelBuilder& builder) const;

  // A view [groups, filters, depth, kernel...] of the weights, without the first if there is one.
  Layout ViewOfWeights(const KernelBuilder& builder) const;

  // With the depth `parts` times as long.
  Descriptors DescriptorsFor(DType source, DType weights, bool has_bias,
                             const KernelBuilder& builder, int64_t parts = 1) const;
  DescribeProduct Describer() const;

 private:
  bool is_dense_ = false;
  Operand source_;
  Operand weights_;
  Epilogue epilogue_;
  Window window_;
  int64_t groups_ = 1;
  Shape image_;
  Shape result_;
  double flops_;
};

// Drops the first axis of grouped weights if there is one group.
Layout WithoutLoneGroup(Layout weights);

}  // namespace sluice
