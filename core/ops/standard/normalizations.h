// The parameters of the normalisations that have kernels of their own.

#pragma once

#include "core/ops/parameters.h"

namespace sluice::ops {

struct Softmax {
  Outputs outputs;
  Operand input;
  int64_t axis = 0;
  bool logarithm = false;

  // The input is `rows` rows of `length` elements, once `axis` is made innermost.
  int64_t length() const { return input.shape()[axis]; }
  int64_t rows() const { return input.size() / length(); }
};

// Its further outputs, if any, are the mean and the inverse deviation.
struct LayerNorm {
  Outputs outputs;
  Operand input;
  Operand scale;
  Operand bias;      // May be left out.
  int64_t axis = 0;  // The first of those that make a row.
  float epsilon = 0;

  int64_t rows() const { return Product(input.shape(), 0, axis); }
  int64_t length() const { return Product(input.shape(), axis, input.rank()); }

  // One output, and a scale and bias that are each one whole row.
  bool is_plain() const {
    const Shape row(input.shape().begin() + axis, input.shape().end());
    return outputs.size() == 1 && scale.shape() == row && (!bias || bias.shape() == row);
  }
};

// The same without the mean, and with one output and no bias.
struct RmsNorm {
  Outputs outputs;
  LayerNorm rows;
  bool in_float64 = false;
};

}  // namespace sluice::ops
