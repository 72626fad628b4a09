// Lists of axes, as exporters write them.

#pragma once

#include <vector>

#include "core/ops/operand.h"

namespace sluice {

// A flag for each axis of `x`. Unlike AxisFlags(), it lets an axis be named twice, as in [3, -1].
inline std::vector<bool> NamedAxes(const Ints& axes, Operand x) {
  std::vector<bool> named(x.rank());
  for (const int64_t axis : axes) named[NormalizeAxis(axis, x.rank())] = true;
  return named;
}

}  // namespace sluice
