// Float32 as two bfloat16 parts, so that a product of those, three times as deep, is nearly exact:
//
//   x w = (x.high + x.low) (w.high + w.low) = x.high w.high + x.high w.low + x.low w.high + ...
//
// What that leaves out is about 2^-17 of the product.

#pragma once

#include <cstdint>

namespace sluice {

enum class Side : uint8_t { kSource, kWeights };

// Each row becomes three runs of `length` bfloat16 numbers, in the order of the terms above. An
// infinity or a NaN stands in the first run alone, as it must not meet a low part of 0.
void SplitRows(Side side, const float* rows, int64_t count, int64_t length, void* parts);

}  // namespace sluice
