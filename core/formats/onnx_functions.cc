#include <algorithm>

#include "core/formats/onnx_proto.h"
#include "core/formats/onnx_reader.h"
#include "core/graph/onnx_types.h"
#include "onnx/defs/schema.h"

namespace sluice {
namespace {

void SetAttribute(const Attribute& value, onnx::AttributeProto& proto) {
  if (const auto* number = std::get_if<int64_t>(&value)) {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(*number);
  } else if (const auto* real = std::get_if<float>(&value)) {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    proto.set_type(onnx::AttributeProto::STRING);
    proto.set_s(*text);
  } else if (const auto* numbers = std::get_if<Ints>(&value)) {
    proto.set_type(onnx::AttributeProto::INTS);
    for (const int64_t each : *numbers) proto.add_ints(each);
  }
}

// ONNX's builders trust their node, so everything that they read is checked here.
onnx::NodeProto NodeFor(const Op& op, const onnx::OpSchema& schema) {
  onnx::NodeProto node;
  node.set_op_type(op.name());
  for (int i = 0; i < op.inputs(); ++i) node.add_input(op.has(i) ? "given" : "");
  for (int i = 0; i < op.outputs(); ++i) node.add_output(op.wants(i) ? "wanted" : "");
  for (const auto& [name, declared] : schema.attributes()) {
    const auto given =
        std::ranges::find(op.node().attributes, name, &Attributes::value_type::first);
    if (given != op.node().attributes.end()) {
      onnx::AttributeProto& proto = *node.add_attribute();
      proto.set_name(name);
      SetAttribute(given->second, proto);
      Require(proto.type() == declared.type, "the attribute '", name, "' has the wrong type");
    } else {
      Require(!declared.required, "the attribute '", name, "' is missing");
    }
  }
  return node;
}

std::vector<onnx::TypeProto> InputTypes(const Op& op) {
  std::vector<onnx::TypeProto> types(op.inputs());
  for (int i = 0; i < op.inputs(); ++i) {
    if (!op.has(i)) continue;
    onnx::TypeProto::Tensor& tensor = *types[i].mutable_tensor_type();
    tensor.set_elem_type(static_cast<int>(OnnxCode(op.dtype(i))));
    onnx::TensorShapeProto& shape = *tensor.mutable_shape();
    for (const int64_t size : op.shape(i)) shape.add_dim()->set_dim_value(size);
  }
  return types;
}

bool HasBody(const onnx::OpSchema* schema) {
  return schema != nullptr && (schema->HasFunction() || schema->HasContextDependentFunction());
}

// An op often got its body only in a later opset, with no change of meaning.
const onnx::OpSchema& FindSchema(const Op& op) {
  for (int opset = op.opset(); opset <= kNewestOpset; ++opset) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Instance()->GetSchema(op.name(), opset);
    if (HasBody(schema)) return *schema;
  }
  Unsupported("the op ", op.name());
}

onnx::FunctionProto BodyOf(const Op& op, const onnx::OpSchema& schema) {
  const onnx::NodeProto node = NodeFor(op, schema);
  if (!schema.HasContextDependentFunction())
    return *schema.GetFunction(schema.function_opset_versions().back());

  onnx::FunctionProto body;
  bool built = false;
  try {
    built = schema.BuildContextDependentFunction(
        onnx::FunctionBodyBuildContextImpl(node, InputTypes(op)), body,
        schema.context_dependent_function_opset_versions().back());
  } catch (const std::runtime_error& error) {
    Invalid(error.what());
  }
  Require(built, "its attributes do not suit its inputs");
  return body;
}

}  // namespace

Graph StandardFunctionBody(const Op& op) {
  const onnx::OpSchema& schema = FindSchema(op);
  GraphConverter converter({}, {});
  Attributes attributes = op.node().attributes;
  for (const auto& [name, declared] : schema.attributes()) {
    if (declared.default_value.has_type()) {
      attributes.emplace_back(name, converter.ConvertAttribute(declared.default_value));
    }
  }
  std::vector<bool> given(op.inputs());
  for (int i = 0; i < op.inputs(); ++i) given[i] = op.has(i);
  return converter.ConvertFunction(BodyOf(op, schema), given, std::move(attributes));
}

}  // namespace sluice
