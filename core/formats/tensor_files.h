// Tensors in files: .npy, .npz and ONNX's .pb. The contents decide the format, not the name.

#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "core/formats/named_tensors.h"
#include "core/tensor/tensor.h"

namespace sluice {

// From a .npy or .pb file.
absl::StatusOr<Tensor> LoadTensor(const std::filesystem::path& path);

// From a .npz file. From the other two, the one tensor with an empty name.
absl::StatusOr<NamedTensors> LoadTensors(const std::filesystem::path& path);

// To a .npz file, whose names cannot hold a NUL. A failure leaves an existing file as it was.
// A sequence is saved as NAME/0, NAME/1 and so on, and a map as NAME/keys and NAME/values.
absl::Status SaveTensors(const std::filesystem::path& path, const NamedTensors& tensors);

}  // namespace sluice
