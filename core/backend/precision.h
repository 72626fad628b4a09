// What a float32 model may trade for speed. Part of the session's API.

#pragma once

#include <cstdint>

namespace sluice {

// Each allows all that those before it do.
enum class Precision : uint8_t {
  kHighest,   // Plain float32.
  kHigh,      // Also Winograd's method, and float32 split into bfloat16 parts.
  kBFloat16,  // Also bfloat16 operands, with float32 sums.
};

}  // namespace sluice
