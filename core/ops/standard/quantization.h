// The parameters of work on 8-bit operands, which reach the back ends as they are.

#pragma once

#include <array>

#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"
#include "core/ops/standard/pools.h"

namespace sluice {

inline constexpr DTypeSet kBytes = {DType::kInt8, DType::kUint8};

// Kernels fold up to three scales into one factor, which must not leave the range of float32.
inline bool IsModerateScale(double scale) { return scale >= 0x1p-40 && scale <= 0x1p40; }

namespace ops {

// A value stands for (value - zero_point) * scale. Either may be left out.
struct Quantization {
  Operand scale;
  Operand zero_point;

  bool is_per_tensor() const {
    return (!scale || scale.size() == 1) && (!zero_point || zero_point.size() == 1);
  }

  // Of one that is per tensor.
  bool is_known_to_be_extreme() const {
    return scale && scale.is_constant() && !IsModerateScale(scale.number());
  }

  // It is per tensor, or varies along a last axis of that size alone.
  bool is_per_column(int64_t columns) const {
    const auto fits = [&](Operand x) {
      return !x || x.size() == 1 || (x.size() == columns && x.shape().back() == columns);
    };
    return fits(scale) && fits(zero_point);
  }
};

struct QuantizedValues {
  Operand values;
  Quantization quantization;
};

// Its output is the int32 sums if `left` has no scale, float32 if `result` has none, and else
// 8-bit. In the product's epilogue, a bias of int32 is added to the sums. The rest acts on real
// numbers.
template <class Product>
struct Quantized {
  Outputs outputs;
  Product product;  // Of the stored values.
  Quantization left;
  Quantization right;
  Quantization result;
  double flops = 0;

  // Why one factor for each of so many columns would not turn its sums into its result. Empty if
  // they would.
  std::string_view WhyNotScaled(int64_t columns) const {
    if (!left.is_per_tensor() || !result.is_per_tensor())
      return "the rows differ in their scales or zero points";
    if (!right.is_per_column(columns))
      return "the weights' scales or zero points vary within a column";
    if (left.is_known_to_be_extreme() || result.is_known_to_be_extreme())
      return "a scale is extreme, or not positive";
    return "";
  }
};

using QuantizedMatMul = Quantized<MatMul>;
using QuantizedConv = Quantized<Conv>;

// Its outputs are the uint8 values, and the scale and zero point that span the range of `x`.
struct DynamicQuantize {
  Outputs outputs;
  Operand x;
};

// A group: that, and the one product that reads its outputs as its left operand.
template <class Product>
struct DynamicallyQuantized {
  Outputs outputs;
  Operand x;
  Quantized<Product> quantized;
  double flops = 0;
};

// A group: the sum of two operands of one type and shape, each quantised per tensor.
struct QuantizedSum {
  Outputs outputs;
  std::array<QuantizedValues, 2> addends;
  std::optional<Clamp> clamp;
  Quantization result;
};

// A group: an average pool of an image that is quantised per tensor.
struct QuantizedAverage {
  Outputs outputs;  // Without the spatial axes, if the window is the image and they are not kept.
  Pool pool;        // Of the stored values.
  Quantization source;
  Quantization result;
};

}  // namespace ops

// Shapes a scale or zero point of `x`, which is one value or one for each place along `axis`.
Operand PerAxis(Operand parameter, int64_t axis, Operand x);

// Rounds half to even, and saturates.
Operand ToQuantized(Operand steps, Operand zero_point, DType dtype);

}  // namespace sluice
