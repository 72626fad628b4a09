// The parameters of the ops that assemble their output from parts.

#pragma once

#include "core/ops/parameters.h"

namespace sluice::ops {

struct Concat {
  Outputs outputs;
  Operands parts;  // Some may be empty.
  int64_t axis = 0;
};

// For a cache [batch, heads, places, size] whose sequences differ in length. Each keeps the places
// of `past` before its start, and gets `fresh` from there. What follows is zero, or is left alone
// if the cache is updated in place.
struct CacheUpdate {
  Outputs outputs;
  Operand fresh;
  Operand past;    // May be left out.
  Operand starts;  // These two are int64, with a value for each sequence.
  Operand ends;    // Its length, without any padding in `fresh`. It is only checked.
  int64_t longest = 0;
};

}  // namespace sluice::ops
