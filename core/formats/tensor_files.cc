#include "core/formats/tensor_files.h"

#include "core/error/error.h"
#include "core/formats/file.h"
#include "core/formats/npy.h"
#include "core/formats/npz.h"
#include "core/formats/onnx_reader.h"
#include "core/tensor/dtype_set.h"

namespace sluice {
namespace {

NamedTensors Read(const std::filesystem::path& path) {
  const InputFile file(path);
  const std::string head = file.Head(256);
  if (head.starts_with("\x93NUMPY")) {
    int64_t offset = 0;
    return {{"", ReadNpy(file.size(), [&](void* into, int64_t bytes) {
               file.Read(std::exchange(offset, offset + bytes), bytes, into);
             })}};
  }
  const std::string_view mistake = IdentifyMistakenFile(head);
  if (head.starts_with("PK") && !mistake.starts_with("a PyTorch"))
    return ReadNpz(file.Head(file.size()));
  Require(mistake.empty(), "it is ", mistake, ": expected a .npy, .npz or ONNX .pb file");
  return {{"", ParseOnnxTensor(file.Head(file.size()))}};
}

void AppendArrays(const std::string& name, const Tensor& value, NamedTensors& arrays) {
  const std::span<const Tensor> items = value.items();
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string part =
        value.dtype() == DType::kSequence ? absl::StrCat(i) : (i == 0 ? "keys" : "values");
    AppendArrays(absl::StrCat(name, "/", part), items[i], arrays);
  }
  if (!kContainers.contains(value.dtype())) arrays.emplace_back(name, value);
}

NamedTensors ArraysOf(const NamedTensors& values) {
  NamedTensors arrays;
  for (const auto& [name, value] : values) AppendArrays(name, value, arrays);
  return arrays;
}

}  // namespace

absl::StatusOr<NamedTensors> LoadTensors(const std::filesystem::path& path) {
  return Catching([&] {
    return InContext([&] { return absl::StrCat("cannot read '", path.string(), "'"); },
                     [&] { return Read(path); });
  });
}

absl::StatusOr<Tensor> LoadTensor(const std::filesystem::path& path) {
  return Catching([&] {
    const NamedTensors tensors = OrThrow(LoadTensors(path));
    Require(tensors.size() == 1, "'", path.string(), "' holds ", tensors.size(),
            " arrays: expected one");
    return tensors[0].second;
  });
}

absl::Status SaveTensors(const std::filesystem::path& path, const NamedTensors& tensors) {
  return Catching([&] {
    InContext([&] { return absl::StrCat("cannot write '", path.string(), "'"); },
              [&] { ReplaceFile(path, WriteNpz(ArraysOf(tensors))); });
  });
}

}  // namespace sluice
