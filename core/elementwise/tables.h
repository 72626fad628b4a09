// The parts of the function table, split so that they compile side by side.

#pragma once

#include "core/elementwise/function.h"

namespace sluice {

const FunctionTable& VectorArithmetic();
const FunctionTable& VectorMath();
const FunctionTable& ScalarFunctions();

TypedFunction VectorCast(DType from, DType to);  // The common pairs; no loop for the rest.
TypedFunction ScalarCast(DType from, DType to);

}  // namespace sluice
