// The calling thread's sticky flag for invalid floating-point operations.

#pragma once

#include <cstdint>

namespace sluice {

// Returns the flag and clears it. <cfenv> would also save and load the x87 state, which is slow,
// and GCC takes _mm_getcsr() for a value that arithmetic cannot change.
inline bool TakeInvalidFlag() {
  constexpr uint32_t kInvalid = 1;
  uint32_t status = 0;
  asm volatile("stmxcsr %0" : "=m"(status) : : "memory");
  if ((status & kInvalid) == 0) return false;
  status &= ~kInvalid;
  asm volatile("ldmxcsr %0" : : "m"(status) : "memory");
  return true;
}

}  // namespace sluice
