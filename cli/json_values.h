// A model's values in JSON: a tensor is nested arrays, a sequence an array, a map an object, and an
// empty optional null. Throws Error.

#pragma once

#include <filesystem>

#include "cli/json.h"
#include "core/tensor/tensor.h"
#include "core/tensor/tensor_spec.h"

namespace sluice::cli {

Tensor ReadJsonValue(const std::filesystem::path& path, const TensorSpec& spec);

Json ToJson(const Tensor& value);

}  // namespace sluice::cli
