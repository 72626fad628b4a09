// What Cast and Equal come to for strings. The ops for text are in core/ops/text.

#pragma once

#include "core/ops/parameters.h"

namespace sluice {
namespace ops {

// Between strings and one of int64, uint64 and float64.
struct CastStrings {
  Outputs outputs;
  Operand source;
};

// The operands have one shape.
struct EqualStrings {
  Outputs outputs;
  Operand a;
  Operand b;
};

}  // namespace ops

Operand ToStrings(Operand numbers);

// Gives a type that holds every value of `dtype`.
Operand ToNumbers(Operand strings, DType dtype);

Operand EqualStrings(Operand a, Operand b);

}  // namespace sluice
