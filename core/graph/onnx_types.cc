#include "core/graph/onnx_types.h"

#include <algorithm>
#include <array>

#include "core/tensor/dtype_set.h"

namespace sluice {
namespace {

constexpr auto kNames = std::to_array<std::string_view>(
    {"undefined",      "float32",    "uint8",          "int8",       "uint16",    "int16",
     "int32",          "int64",      "string",         "bool",       "float16",   "float64",
     "uint32",         "uint64",     "complex64",      "complex128", "bfloat16",  "float8e4m3fn",
     "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",      "float4e2m1",
     "float8e8m0",     "uint2",      "int2",           "float6e2m3", "float6e3m2"});

bool IsKnown(int64_t code) { return code >= 0 && code < std::ssize(kNames); }

}  // namespace

std::optional<DType> DTypeFromOnnx(int64_t code) {
  for (int i = 0; IsKnown(code) && i < kDTypeCount; ++i) {
    if (Name(static_cast<DType>(i)) == kNames[code]) return static_cast<DType>(i);
  }
  return std::nullopt;
}

int64_t OnnxCode(DType dtype) { return std::ranges::find(kNames, Name(dtype)) - kNames.begin(); }

std::string OnnxTypeName(int64_t code) {
  return IsKnown(code) ? std::string(kNames[code]) : absl::StrCat("number ", code);
}

}  // namespace sluice
