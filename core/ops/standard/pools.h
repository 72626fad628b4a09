// The parameters of MaxPool and AveragePool.

#pragma once

#include "core/ops/parameters.h"
#include "core/ops/standard/window.h"

namespace sluice::ops {

// A second output has the place of each maximum.
struct Pool {
  Outputs outputs;
  Operand image;
  Window window;
  PoolKind kind = PoolKind::kMax;
  bool counts_column_major = false;  // For those places.

  // How many values it reads, with the padding.
  double taps() const {
    return static_cast<double>(Product(outputs[0].shape)) *
           static_cast<double>(Product(window.Each(&WindowAxis::kernel)));
  }
};

}  // namespace sluice::ops
