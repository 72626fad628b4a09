#include "core/backend/costs.h"

#include "core/simd/isa.h"
#include "core/tensor/storage.h"

namespace sluice {

// Two multiply-adds of a vector in each cycle. AVX-512 counts as AVX2, since many CPUs that have it
// do only one.
Cost CostOfFlops(DType dtype, double flops) {
  const double per_cycle =
      0.9 * 4 * std::min(VectorBytes(), 32) / static_cast<double>(SizeOf(Widened(dtype)));
  return {.cycles = flops / per_cycle};
}

Cost CostOfStreaming(const TensorType& image) {
  const int64_t bytes = BytesOf(Widened(image.dtype), image.shape);
  return {.bytes = bytes < kCachedBytes ? 0 : static_cast<double>(bytes)};
}

}  // namespace sluice
