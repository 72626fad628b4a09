// The parameters of DFT and STFT.

#pragma once

#include <cstdint>

#include "core/ops/parameters.h"

namespace sluice::ops {

// A discrete Fourier transform of each frame of a signal. DFT has one frame. The last axis of the
// signal, and of the result, holds a real part and perhaps an imaginary one.
struct Fourier {
  Outputs outputs;  // [outer, frames, bins, inner, parts]
  Operand signal;   // [outer, samples, inner, parts]
  Operand window;   // [length], or left out.
  int64_t outer = 1;
  int64_t samples = 0;
  int64_t inner = 1;
  bool is_complex = false;

  int64_t length = 0;  // Of a frame. Zeros make up for samples beyond the signal.
  int64_t frames = 1;
  int64_t step = 0;  // From one frame to the next.

  bool inverse = false;

  // Only the first half of the spectrum is given, or for an inverse, taken. The rest mirrors it.
  bool one_sided = false;
};

}  // namespace sluice::ops
