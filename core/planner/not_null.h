// Kernels step through an empty operand or scratch as through any other, which a null pointer does
// not allow.

#pragma once

#include <cstddef>

#include "core/tensor/storage.h"

namespace sluice {

inline std::byte* NotNull(std::byte* data) {
  alignas(kAlignment) static std::byte nothing;
  return data != nullptr ? data : &nothing;
}

}  // namespace sluice
