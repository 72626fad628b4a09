// ONNX's numbers for element types, as they stand in files and in attributes.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/tensor/dtype.h"

namespace sluice {

std::optional<DType> DTypeFromOnnx(int64_t code);
int64_t OnnxCode(DType dtype);

// Also for the types that Sluice lacks.
std::string OnnxTypeName(int64_t code);

}  // namespace sluice
