#include "core/formats/onnx_reader.h"

#include <limits>

#include "core/formats/file.h"
#include "core/formats/onnx_proto.h"

namespace sluice {
namespace {

constexpr int64_t kLargestProto = std::numeric_limits<int>::max();

Graph Convert(bool parsed, onnx::ModelProto& model, const std::filesystem::path& directory) {
  Require(parsed && model.has_graph(), "it is cut off, or not an ONNX model");
  return GraphConverter(directory, model.functions())
      .ConvertModel(*model.mutable_graph(), model.opset_import());
}

}  // namespace

Graph ReadOnnxModel(const std::filesystem::path& path) {
  return InContext(
      [&] { return absl::StrCat("cannot load '", path.string(), "'"); },
      [&] {
        const InputFile file(path);
        const std::string_view mistake = IdentifyMistakenFile(file.Head(256));
        Require(mistake.empty(), "it is ", mistake, ": expected an ONNX model");
        Require(file.size() <= kLargestProto,
                "it is over 2 GB: such a model must keep its weights in external files");
        onnx::ModelProto model;
        return Convert(model.ParseFromFileDescriptor(file.descriptor()), model, path.parent_path());
      });
}

Graph ParseOnnxModel(std::string_view bytes, const std::filesystem::path& directory) {
  onnx::ModelProto model;
  return Convert(model.ParseFromString(bytes), model, directory);
}

Tensor ParseOnnxTensor(std::string_view bytes) {
  onnx::TensorProto tensor;
  Require(std::ssize(bytes) <= kLargestProto && tensor.ParseFromString(bytes) &&
              tensor.has_data_type() && tensor.data_location() == onnx::TensorProto::DEFAULT,
          "it is cut off, or not a .npy, .npz or ONNX .pb file");
  return ConvertTensor(tensor, {});
}

}  // namespace sluice
