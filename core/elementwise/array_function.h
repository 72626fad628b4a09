// One function or cast of a dense array, for a kernel to apply while its results are in the cache.

#pragma once

#include <array>

#include "core/elementwise/function.h"

namespace sluice {

class ArrayFunction {
 public:
  ArrayFunction() = default;  // None.

  // Of float32, or none for null.
  explicit ArrayFunction(const Function* function) {
    if (function != nullptr) function_ = function->by_type[static_cast<int>(DType::kFloat32)];
  }

  // A cast, or none between equal types.
  ArrayFunction(DType from, DType to) : sizes_{SizeOf(from), SizeOf(to)} {
    if (from != to) function_ = FindCast(from, to);
  }

  explicit operator bool() const { return function_.loop != nullptr; }

  void operator()(const void* from, void* to, int64_t count) const {
    CallFunction(function_, sizes_, &from, to, count);
  }

 private:
  TypedFunction function_;
  std::array<int64_t, 2> sizes_ = {4, 4};
};

}  // namespace sluice
