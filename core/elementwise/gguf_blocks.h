// The blocks in which GGUF files keep quantised weights, as ONNX's DequantizePacked defines them.

#pragma once

#include <cstdint>
#include <string_view>

namespace sluice {

struct GgufFormat {
  std::string_view name;  // Such as "gguf:q4_0".
  int64_t elements = 0;   // Of one block, as are the bytes.
  int64_t bytes = 0;
  void (*decode)(const uint8_t* block, float* values, int64_t elements) = nullptr;
};

// Throws Error if there is no such format, or if it is one that needs a codebook.
const GgufFormat& FindGgufFormat(std::string_view name);

}  // namespace sluice
