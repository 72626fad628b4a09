// What a model declares about one of its inputs or outputs.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/dtype.h"

namespace sluice {

struct Dimension {
  std::optional<int64_t> size;  // Unset when it may vary.
  std::string name;             // Of a symbolic size, such as "batch"; may be empty.
};

struct TensorSpec {
  std::string name;
  DType dtype = DType::kFloat32;
  std::optional<std::vector<Dimension>> shape;  // Unset when not even the rank is declared.

  // False for an output whose type the file omits and no definition gives. `dtype` is then void.
  bool has_dtype = true;

  bool optional = false;  // It may be Tensor::None(), and an input may be left out.

  // Of a sequence: its item. Of a map: its key and its value.
  std::vector<TensorSpec> contents;
};

// "float32[batch, 3, 224, 224]", or "sequence of map from string to float32"
std::string DescribeType(const TensorSpec& spec);

}  // namespace sluice
