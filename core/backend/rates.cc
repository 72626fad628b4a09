#include "core/backend/rates.h"

#include "core/elementwise/function.h"

namespace sluice {

Cost Rate::CostOf(const Load& load) const {
  double ns = 0;
  for (const auto part : {&Load::flops, &Load::elements, &Load::weight_bytes, &Load::data_bytes}) {
    if (per_ns.*part > 0) ns += load.*part / per_ns.*part;
  }
  return {.cycles = ns / Cost{.cycles = 1}.nanoseconds()};
}

double StreamedBytes(const Shape& shape, DType dtype) {
  constexpr double kCachedBytes = 256 << 10;  // Half of a small second-level cache.
  const double bytes = static_cast<double>(Product(shape)) * static_cast<double>(SizeOf(dtype));
  return bytes < kCachedBytes ? 0 : bytes;
}

Cost CostOfActivation(const Epilogue& epilogue, const Shape& result) {
  if (epilogue.activation == nullptr) return {};
  return {.cycles = epilogue.activation->cycles * static_cast<double>(Product(result))};
}

}  // namespace sluice
