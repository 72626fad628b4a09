// Reads a data set in MNIST's IDX files.

#pragma once

#include <cstdint>
#include <filesystem>

#include "absl/status/statusor.h"
#include "core/tensor/tensor.h"

namespace train {

inline constexpr int64_t kDigits = 10;

struct Examples {
  sluice::Tensor images;  // float32[count, pixels], from 0 to 1.
  sluice::Tensor labels;  // int64[count], below kDigits.

  int64_t count() const { return images.shape()[0]; }
  int64_t pixels() const { return images.shape()[1]; }
};

struct Mnist {
  Examples training;
  Examples held_out;
};

// The four files may be gzipped, and spelled train-images-idx3-ubyte or train-images.idx3-ubyte.
absl::StatusOr<Mnist> ReadMnist(const std::filesystem::path& folder);

}  // namespace train
