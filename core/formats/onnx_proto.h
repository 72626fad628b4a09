// The conversions from protobuf types that the files of the ONNX reader share.

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/graph/builder.h"
#include "onnx/onnx_pb.h"

namespace sluice {

// `directory` is where external data is. TakeTensor empties the proto, so that the weights of a
// model are never all held twice.
Tensor ConvertTensor(const onnx::TensorProto& proto, const std::filesystem::path& directory);
Tensor TakeTensor(onnx::TensorProto& proto, const std::filesystem::path& directory);
Tensor ConvertSparseTensor(const onnx::SparseTensorProto& proto,
                           const std::filesystem::path& directory);

class GraphConverter {
 public:
  using Functions = google::protobuf::RepeatedPtrField<onnx::FunctionProto>;
  using Opsets = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

  GraphConverter(std::filesystem::path directory, const Functions& functions);

  // Takes the graph's weights.
  Graph ConvertModel(onnx::GraphProto& graph, const Opsets& opsets);

  // A graph whose inputs and outputs are the function's. The caller leaves out the inputs for
  // which `given` is false.
  Graph ConvertFunction(const onnx::FunctionProto& function, const std::vector<bool>& given,
                        Attributes attributes);

  Attribute ConvertAttribute(const onnx::AttributeProto& attribute);

 private:
  // The function call that is being inlined, if any.
  struct Scope {
    std::string prefix;  // Makes its names unique.
    std::map<std::string, std::string> arguments;
    Attributes attributes;
    int opset = 0;
    int depth = 0;

    std::string Resolve(const std::string& name) const;
  };

  void AddContents(const onnx::GraphProto& graph, GraphBuilder& builder);
  void AddNode(const onnx::NodeProto& node, GraphBuilder& builder);
  void AddBody(const onnx::FunctionProto& function, Scope scope, GraphBuilder& builder);
  void AddConstant(const std::string& name, absl::FunctionRef<Tensor()> convert,
                   GraphBuilder& builder);
  Graph ConvertSubgraph(const onnx::GraphProto& graph);

  std::filesystem::path directory_;
  std::map<std::string, const onnx::FunctionProto*> functions_;
  Scope scope_;
  int64_t nodes_ = 0;
};

}  // namespace sluice
