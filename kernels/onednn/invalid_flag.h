// The calling thread's sticky flag for invalid floating-point operations.

#pragma once

#include <xmmintrin.h>

namespace sluice {

// Returns the flag and clears it. <cfenv> would also save and load the x87 state, which is slow.
inline bool TakeInvalidFlag() {
  const unsigned status = _mm_getcsr();
  if ((status & _MM_EXCEPT_INVALID) == 0) return false;
  _mm_setcsr(status & ~_MM_EXCEPT_INVALID);
  return true;
}

}  // namespace sluice
