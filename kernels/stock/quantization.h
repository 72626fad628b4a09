// What the quantised ops share.

#pragma once

#include "kernels/stock/compose.h"

namespace sluice {

inline constexpr DTypeSet kBytes = {DType::kInt8, DType::kUint8};

// Shapes a scale or zero point, which is one value or one for each place along `axis`.
inline Ref PerAxis(Ref parameter, int64_t axis, int64_t rank) {
  if (Product(parameter.shape()) == 1) return Reshape(parameter, {});
  return parameter.rank() == 1 ? AlongAxis(parameter, NormalizeAxis(axis, rank), rank) : parameter;
}

// An operand less its zero point, in int32.
inline Ref Centred(Expander& op, int input, int zero_point, int64_t axis) {
  op.RequireType(input, kBytes);
  const Ref x = Cast(op[input], DType::kInt32);
  if (!op.has(zero_point)) return x;
  op.RequireType(zero_point, {op.dtype(input)});
  return x - PerAxis(Cast(op[zero_point], DType::kInt32), axis, x.rank());
}

}  // namespace sluice
