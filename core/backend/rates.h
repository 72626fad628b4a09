// How a kernel that competes with others is priced. Its estimate counts the work, which is the same
// on any CPU, and its back end has a table of how fast each class of CPU gets through that.
// bench/fit_rates.py fills the tables from measurements.

#pragma once

#include <span>
#include <string_view>

#include "core/ops/epilogue.h"
#include "core/simd/cpu_class.h"
#include "core/threading/team.h"

namespace sluice {

struct Load {
  double flops = 0;         // Of matrix products, with any padding to whole vectors.
  double elements = 0;      // Of the kernel's other work, such as taps or transforms.
  double weight_bytes = 0;  // Within a model, these are in no cache near the core.
  double data_bytes = 0;    // See StreamedBytes().

  Load operator+(const Load& other) const {
    return {flops + other.flops, elements + other.elements, weight_bytes + other.weight_bytes,
            data_bytes + other.data_bytes};
  }
};

struct Rate {
  std::string_view kernel;
  Load per_ns;  // On one core. 0 for a part that takes no time of its own.
  double call_ns = 0;

  Cost CostOf(const Load& load) const;
};

// A kernel that a class has no rate for is not used there.
using RateTable = std::span<const Rate> (*)(CpuClass);

// What reading or writing a tensor once adds. Arithmetic hides a small one, which stays in the
// cache.
double StreamedBytes(const Shape& shape, DType dtype);

// As in a step of its own. No rate includes it.
Cost CostOfActivation(const Epilogue& epilogue, const Shape& result);

}  // namespace sluice
