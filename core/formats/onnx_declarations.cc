// What a model declares: the types of its values, and its metadata.

#include "core/formats/onnx_proto.h"
#include "core/graph/onnx_types.h"

namespace sluice {
namespace {

void SetElementType(int64_t code, bool must_have_type, TensorSpec& spec, GraphBuilder& builder) {
  const std::optional<DType> dtype = DTypeFromOnnx(code);
  spec.dtype = dtype.value_or(spec.dtype);
  spec.has_dtype = dtype.has_value();
  if (!dtype && (must_have_type || code != 0))
    builder.NoteUnsupported(absl::StrCat("element type ", OnnxTypeName(code)));
}

std::vector<Dimension> ConvertShape(const onnx::TensorShapeProto& proto) {
  std::vector<Dimension> shape;
  for (const auto& dimension : proto.dim()) {
    const bool fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    shape.push_back(
        {fixed ? std::optional(dimension.dim_value()) : std::nullopt, dimension.dim_param()});
  }
  return shape;
}

// Protobuf's parser bounds the depth.
TensorSpec ConvertType(const onnx::TypeProto& type, bool must_have_type, GraphBuilder& builder) {
  TensorSpec spec;
  if (type.has_tensor_type()) {
    SetElementType(type.tensor_type().elem_type(), must_have_type, spec, builder);
    if (type.tensor_type().has_shape()) spec.shape = ConvertShape(type.tensor_type().shape());
  } else if (type.has_optional_type()) {
    spec = ConvertType(type.optional_type().elem_type(), must_have_type, builder);
    spec.optional = true;
  } else if (type.has_sequence_type()) {
    spec.dtype = DType::kSequence;
    spec.contents = {ConvertType(type.sequence_type().elem_type(), must_have_type, builder)};
  } else if (type.has_map_type()) {
    spec.dtype = DType::kMap;
    spec.contents = {{}, ConvertType(type.map_type().value_type(), must_have_type, builder)};
    SetElementType(type.map_type().key_type(), must_have_type, spec.contents[0], builder);
    const DType key = spec.contents[0].dtype;
    if (must_have_type &&
        ((key != DType::kInt64 && key != DType::kString) || !spec.contents[1].contents.empty()))
      builder.NoteUnsupported(absl::StrCat("an input that is a ", DescribeType(spec)));
  } else {
    spec.has_dtype = false;
    if (type.value_case() != onnx::TypeProto::VALUE_NOT_SET) {
      builder.NoteUnsupported("sparse and opaque inputs and outputs");
    } else if (must_have_type) {
      builder.NoteUnsupported("an input that has no type");
    }
  }
  return spec;
}

}  // namespace

TensorSpec ConvertSpec(const onnx::ValueInfoProto& info, bool must_have_type,
                       GraphBuilder& builder) {
  TensorSpec spec = ConvertType(info.type(), must_have_type, builder);
  spec.name = info.name();
  return spec;
}

ModelMetadata ConvertMetadata(const onnx::ModelProto& model) {
  ModelMetadata metadata = {.producer = model.producer_name(),
                            .domain = model.domain(),
                            .description = model.doc_string(),
                            .graph_name = model.graph().name(),
                            .graph_description = model.graph().doc_string(),
                            .version = model.model_version()};
  for (const onnx::StringStringEntryProto& entry : model.metadata_props())
    metadata.properties[entry.key()] = entry.value();
  return metadata;
}

}  // namespace sluice
