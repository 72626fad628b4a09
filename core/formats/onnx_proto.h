// The conversions from protobuf types that the files of the ONNX reader share.

#pragma once

#include <filesystem>
#include <optional>

#include "core/graph/builder.h"
#include "onnx/onnx_pb.h"

namespace sluice {

// Where external data is. Unset for a model that came from no file.
using DataFolder = std::optional<std::filesystem::path>;

// TakeTensor empties the proto, so that the weights of a model are never all held twice.
Tensor ConvertTensor(const onnx::TensorProto& proto, const DataFolder& directory);
Tensor TakeTensor(onnx::TensorProto& proto, const DataFolder& directory);
Tensor ConvertSparseTensor(const onnx::SparseTensorProto& proto, const DataFolder& directory);

// ONNX packs int4 and uint4 two to a byte. For those this gives the bytes, as one row of uint8.
bool HasNibbles(const onnx::TensorProto& proto);
Tensor TakeNibbles(onnx::TensorProto& proto, const DataFolder& directory);

// Notes in `builder` what it cannot hold.
TensorSpec ConvertSpec(const onnx::ValueInfoProto& info, bool must_have_type,
                       GraphBuilder& builder);

ModelMetadata ConvertMetadata(const onnx::ModelProto& model);

// Takes the model's weights, and inlines its functions.
Graph ConvertModel(onnx::ModelProto& model, const DataFolder& directory);

// Refuses a graph that lies too deep. The model's own has depth 1.
void CheckGraphDepth(int depth);

}  // namespace sluice
