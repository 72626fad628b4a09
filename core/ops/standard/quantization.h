// The parameters of the products of 8-bit operands, which reach the back ends as they are.

#pragma once

#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"

namespace sluice::ops {

// A value stands for (value - zero_point) * scale. Either may be left out.
struct Quantization {
  Operand scale;
  Operand zero_point;
};

// Without a scale for the result, that is the int32 sums.
template <class Product>
struct Quantized {
  Outputs outputs;
  Product product;  // Of the stored values.
  Quantization left;
  Quantization right;
  Quantization result;
  double flops = 0;
};

using QuantizedMatMul = Quantized<MatMul>;
using QuantizedConv = Quantized<Conv>;

}  // namespace sluice::ops
