// NumPy's .npz format: a zip archive of .npy files, compressed or not. Throws Error.

#pragma once

#include <string>
#include <string_view>

#include "core/formats/named_tensors.h"

namespace sluice {

NamedTensors ReadNpz(std::string_view archive);

// Of several tensors with one name, the last is kept. Refuses a name that would be cut short.
std::string WriteNpz(const NamedTensors& tensors);

}  // namespace sluice
