// ONNX's files, as our own types. No protobuf type leaves this package, because the
// prebuilt library's layouts differ from those of a sanitizer or debug build. Throws Error.

#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "core/graph/graph.h"

namespace sluice {

// The model's own functions are inlined.
Graph ReadOnnxModel(const std::filesystem::path& path);

// External weights are looked for in `directory`. With none, a model that has them is refused.
Graph ParseOnnxModel(std::string_view bytes,
                     const std::optional<std::filesystem::path>& directory = std::nullopt);

Tensor ParseOnnxTensor(std::string_view bytes);

}  // namespace sluice
