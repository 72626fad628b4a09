// The table of elementwise functions. Each is a loop over dense arrays of one element type;
// strides, broadcasting, threads and half precision are dealt with once, in formula_loop.h.
//
// To add one, add a row to vector_arithmetic.cc, vector_math.cc or scalar_functions.cc.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "core/tensor/dtype_set.h"

namespace sluice {

inline constexpr int kMaxArity = 3;

// `count` is a multiple of the function's lanes. `result` may be one of the arguments.
using DenseLoop = void (*)(const void* const* arguments, void* result, int64_t count);

struct SteppedArgument {
  const void* data;
  int64_t step;  // In elements.
};

// Takes any count. The result is dense.
using SteppedLoop = void (*)(SteppedArgument a, SteppedArgument b, void* result, int64_t count);

struct TypedFunction {
  DenseLoop loop = nullptr;
  int64_t lanes = 1;
  SteppedLoop stepped = nullptr;  // Only for the few that cost less than gathering for them would.
};

enum class FunctionKind : uint8_t {
  kUniform,    // (T...) -> T
  kPredicate,  // (T...) -> bool
  kSelect,     // (bool, T, T) -> T
};

struct Function {
  std::string_view name;
  int arity = 1;
  FunctionKind kind = FunctionKind::kUniform;
  double cycles = 0;  // For one 4-byte element.
  std::array<TypedFunction, kDTypeCount> by_type;

  // The values of T, with the half types wherever there is float32.
  DTypeSet types() const;
};

class FunctionTable {
 public:
  // Fills in one type of a row, which `row` describes.
  void Add(const Function& row, DType dtype, TypedFunction function) {
    rows_.try_emplace(row.name, row).first->second.by_type[static_cast<int>(dtype)] = function;
  }

  const std::map<std::string_view, Function>& rows() const { return rows_; }

 private:
  std::map<std::string_view, Function> rows_;
};

// These two answer for the instruction set in use.
const Function& FindFunction(std::string_view name);
TypedFunction FindCast(DType from, DType to);

// Calls a function on any count of elements. `sizes` has the bytes of an element of each argument,
// and last those of the result.
void CallFunction(TypedFunction function, std::span<const int64_t> sizes,
                  const void* const* arguments, void* result, int64_t count);

}  // namespace sluice
