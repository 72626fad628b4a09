// The types of kNarrowTypes, to and from the numbers that they stand for.

#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"

namespace sluice {

// What an element of any type takes in a file. In memory it has at least a byte.
int64_t BitsOf(DType dtype);

struct FiniteRange {
  double least = 0;
  double most = 0;
};

FiniteRange RangeOfNarrow(DType narrow);

// Exact. Real is float or double.
template <class Real>
void DecodeNarrow(DType narrow, const uint8_t* codes, Real* values, int64_t count);

// Rounds half to even, but float8e8m0 down. Beyond its range an integer wraps around, and a float
// becomes the first that it has of infinity, NaN and its largest number. A type with no NaN
// takes that as 0.
template <class Real>
void EncodeNarrow(DType narrow, const Real* values, uint8_t* codes, int64_t count);

}  // namespace sluice
