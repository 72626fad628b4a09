// NumPy's .npz format: a zip archive of .npy files, compressed or not. Throws Error.

#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/tensor/tensor.h"

namespace sluice {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

NamedTensors ReadNpz(std::string_view archive);

// Of several tensors with one name, the last is kept.
std::string WriteNpz(const NamedTensors& tensors);

}  // namespace sluice
