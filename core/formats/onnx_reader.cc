#include "core/formats/onnx_reader.h"

#include <limits>

#include "core/error/error.h"
#include "core/formats/file.h"
#include "core/formats/onnx_proto.h"
#include "google/protobuf/io/coded_stream.h"

namespace sluice {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr int64_t kLargestProto = std::numeric_limits<int>::max();
constexpr int64_t kHeadBytes = 256;

// The messages that lie between a model and its innermost graph.
enum class Message : uint8_t { kModel, kFunction, kGraph, kNode, kAttribute, kOther };

Message MessageIn(Message parent, uint32_t field) {
  using enum Message;
  if (parent == kModel && field == onnx::ModelProto::kGraphFieldNumber) return kGraph;
  if (parent == kModel && field == onnx::ModelProto::kFunctionsFieldNumber) return kFunction;
  if (parent == kFunction && field == onnx::FunctionProto::kNodeFieldNumber) return kNode;
  if (parent == kGraph && field == onnx::GraphProto::kNodeFieldNumber) return kNode;
  if (parent == kNode && field == onnx::NodeProto::kAttributeFieldNumber) return kAttribute;
  if (parent == kAttribute && field == onnx::AttributeProto::kGFieldNumber) return kGraph;
  return kOther;
}

// Protobuf's parser fails on deep nesting just as it does on damage. This tells them apart.
void CheckEncodedDepth(std::string_view bytes, Message message, int graph_depth) {
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };
  if (message == Message::kGraph || message == Message::kFunction) CheckGraphDepth(++graph_depth);
  CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                         static_cast<int>(bytes.size()));
  while (const uint32_t tag = input.ReadTag()) {
    const uint32_t type = tag % 8;
    if (uint64_t number = 0; type == kVarint && input.ReadVarint64(&number)) continue;
    if ((type == kFixed64 && input.Skip(8)) || (type == kFixed32 && input.Skip(4))) continue;
    int size = 0;
    if (type != kSized || !input.ReadVarintSizeAsInt(&size)) return;
    const std::string_view field = bytes.substr(input.CurrentPosition(), size);
    if (!input.Skip(size)) return;
    const Message inner = MessageIn(message, tag / 8);
    if (inner != Message::kOther) CheckEncodedDepth(field, inner, graph_depth);
  }
}

void CheckBeforeParsing(std::string_view head, int64_t size) {
  const std::string_view mistake = IdentifyMistakenFile(head);
  Require(mistake.empty(), "it is ", mistake, ": expected an ONNX model");
  Require(size <= kLargestProto,
          "it is over 2 GB: such a model must keep its weights in external files");
}

[[noreturn]] void RefuseUnparsed(std::string_view bytes) {
  CheckEncodedDepth(bytes, Message::kModel, 0);
  Invalid("it is cut off, or not an ONNX model");
}

}  // namespace

Graph ReadOnnxModel(const std::filesystem::path& path) {
  return InContext([&] { return absl::StrCat("cannot load '", path.string(), "'"); },
                   [&] {
                     const InputFile file(path);
                     CheckBeforeParsing(file.Head(kHeadBytes), file.size());
                     onnx::ModelProto model;
                     if (!model.ParseFromFileDescriptor(file.descriptor()) || !model.has_graph())
                       RefuseUnparsed(file.Head(file.size()));
                     return ConvertModel(model, path.parent_path());
                   });
}

Graph ParseOnnxModel(std::string_view bytes, const DataFolder& directory) {
  return InContext([] { return "cannot load the model's bytes"; },
                   [&] {
                     CheckBeforeParsing(bytes.substr(0, kHeadBytes), std::ssize(bytes));
                     onnx::ModelProto model;
                     if (!model.ParseFromString(bytes) || !model.has_graph()) RefuseUnparsed(bytes);
                     return ConvertModel(model, directory);
                   });
}

Tensor ParseOnnxTensor(std::string_view bytes) {
  onnx::TensorProto tensor;
  Require(std::ssize(bytes) <= kLargestProto && tensor.ParseFromString(bytes) &&
              tensor.has_data_type() && tensor.data_location() == onnx::TensorProto::DEFAULT,
          "it is cut off, or not a .npy, .npz or ONNX .pb file");
  return ConvertTensor(tensor, std::nullopt);
}

}  // namespace sluice
