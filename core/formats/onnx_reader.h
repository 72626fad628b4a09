// ONNX's files and definitions, as our own types. No protobuf type leaves this package, because
// the prebuilt library's layouts differ from those of a sanitizer or debug build. Throws Error.

#pragma once

#include <filesystem>
#include <string_view>

#include "core/graph/graph.h"
#include "core/registry/op.h"

namespace sluice {

// The model's own functions are inlined.
Graph ReadOnnxModel(const std::filesystem::path& path);

// External weights are looked for in `directory`.
Graph ParseOnnxModel(std::string_view bytes, const std::filesystem::path& directory);

Tensor ParseOnnxTensor(std::string_view bytes);

// The body by which the ONNX standard defines this op, with its attributes bound.
Graph StandardFunctionBody(const Op& op);

}  // namespace sluice
