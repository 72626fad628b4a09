// NumPy's .npy format, versions 1 to 3. Throws Error.

#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/tensor/tensor.h"

namespace sluice {

// Reads a file of `size` bytes from the front, through read(into, bytes).
Tensor ReadNpy(int64_t size, absl::FunctionRef<void(void*, int64_t)> read);

// A type that NumPy lacks is written as float32 or int8. Takes no sequence or map.
std::string WriteNpy(const Tensor& tensor);

}  // namespace sluice
