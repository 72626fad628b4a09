// What work costs on this machine, whichever kernel does it. Estimates are built from these, so
// that those of different back ends can be compared.

#pragma once

#include "core/ops/operand.h"
#include "core/tensor/dtype.h"
#include "core/threading/team.h"

namespace sluice {

// Of multiply-adds in whole vectors, at nine tenths of the peak.
Cost CostOfFlops(DType dtype, double flops);

// A larger intermediate result does not stay in the second-level cache.
inline constexpr int64_t kCachedBytes = 256 << 10;

// Of reading or writing an image once, beside arithmetic that hides it while it is in the cache.
Cost CostOfStreaming(const TensorType& image);

}  // namespace sluice
