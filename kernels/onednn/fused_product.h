// A primitive with weights, and with the bias, residual and clamp of an Epilogue as its post-ops.

#pragma once

#include <functional>
#include <variant>

#include "kernels/onednn/primitive.h"

namespace sluice {

struct ProductOperands {
  // In the ranks that oneDNN wants.
  struct Layouts {
    Layout source;
    Layout weights;
    Shape bias;
    Layout target;
  };

  Input source;
  std::variant<Operand, Input> weights;  // A constant to pack, or else what is read in each run.
  Epilogue epilogue;
  Layouts layouts;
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
std::string_view WhyNotProduct(Operand source, Operand weights, const Epilogue& epilogue);

Kernel MakeProduct(KernelBuilder& builder, const ProductOperands& operands,
                   DescribeProduct describe);

}  // namespace sluice
