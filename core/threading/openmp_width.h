// For the mkl variant only.

#pragma once

namespace sluice {

// Sets how many threads the calling thread's OpenMP regions get, and returns the count before.
// Keeps the thread's affinity, which OpenMP narrows on first use under OMP_PROC_BIND.
int ExchangeOpenMpWidth(int width);

}  // namespace sluice
