// A primitive with weights, and with the bias, residual and clamp of an Epilogue as its post-ops.

#pragma once

#include <functional>

#include "kernels/onednn/primitive.h"

namespace sluice {

// How the operands of one product lie, in the ranks that oneDNN wants.
struct Operands {
  Layout source;
  Layout weights;
  bool packs_weights = false;
  Shape bias;
  Layout target;
};

struct Descriptors {
  Descriptor source;
  Descriptor weights;
  Descriptor bias;
  Descriptor target;
  dnnl::primitive_attr attributes;
};

using DescribeProduct = std::function<dnnl::primitive_desc(const Descriptors&)>;

// Why oneDNN would not take the node, whatever kind of product it is.
absl::Status CheckProduct(const Task& task);

Kernel MakeProduct(KernelBuilder& builder, const Operands& operands, DescribeProduct describe);

}  // namespace sluice
