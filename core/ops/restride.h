// The parameters of an op that moves no data, but gives the same elements another shape or other
// strides. It needs no kernel.

#pragma once

#include <functional>
#include <optional>

#include "core/ops/parameters.h"

namespace sluice {

struct Restride {
  Outputs outputs;
  Operand source;

  // Gives none if the source, lying so, has to be made contiguous first.
  std::function<std::optional<View>(const Layout&)> view;
};

}  // namespace sluice
