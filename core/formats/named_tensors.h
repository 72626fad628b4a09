// The contents of a file of tensors, in its order.

#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/tensor/tensor.h"

namespace sluice {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

}  // namespace sluice
