#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "core/error/error.h"
#include "core/formats/onnx_proto.h"
#include "core/graph/onnx_types.h"

namespace sluice {
namespace {

constexpr int kMaxCallDepth = 32;
constexpr int64_t kMaxNodes = 1'000'000;

bool IsDefaultDomain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

std::string QualifiedName(std::string_view domain, std::string_view name,
                          std::string_view overload) {
  return absl::StrCat(IsDefaultDomain(domain) ? "" : absl::StrCat(domain, "."), name,
                      overload.empty() ? "" : ":", overload);
}

int DefaultOpset(const GraphConverter::Opsets& opsets, int fallback) {
  for (const onnx::OperatorSetIdProto& opset : opsets) {
    if (!IsDefaultDomain(opset.domain())) continue;
    if (opset.version() < kOldestOpset || opset.version() > kNewestOpset) {
      Unsupported("opset ", opset.version(), "; expected ", kOldestOpset, " to ", kNewestOpset);
    }
    return static_cast<int>(opset.version());
  }
  return fallback;
}

TensorSpec ConvertSpec(const onnx::ValueInfoProto& info, bool must_have_type,
                       GraphBuilder& builder) {
  TensorSpec spec = {.name = info.name()};
  const onnx::TypeProto& type = info.type();
  if (!must_have_type && type.value_case() == onnx::TypeProto::VALUE_NOT_SET) return spec;
  if (!type.has_tensor_type()) {
    builder.NoteUnsupported("values that are not tensors, such as sequences and optionals");
    return spec;
  }
  if (const std::optional<DType> dtype = DTypeFromOnnx(type.tensor_type().elem_type())) {
    spec.dtype = *dtype;
  } else if (must_have_type || type.tensor_type().elem_type() != 0) {
    builder.NoteUnsupported(
        absl::StrCat("element type ", OnnxTypeName(type.tensor_type().elem_type())));
  }
  if (!type.tensor_type().has_shape()) return spec;
  spec.shape.emplace();
  for (const auto& dimension : type.tensor_type().shape().dim()) {
    const bool fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    spec.shape->push_back(
        {fixed ? std::optional(dimension.dim_value()) : std::nullopt, dimension.dim_param()});
  }
  return spec;
}

const Attribute* Lookup(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  return found == attributes.end() ? nullptr : &found->second;
}

}  // namespace

std::string GraphConverter::Scope::Resolve(const std::string& name) const {
  if (name.empty()) return name;
  const auto argument = arguments.find(name);
  return argument != arguments.end() ? argument->second : prefix + name;
}

GraphConverter::GraphConverter(std::filesystem::path directory, const Functions& functions)
    : directory_(std::move(directory)) {
  for (const onnx::FunctionProto& function : functions) {
    functions_[QualifiedName(function.domain(), function.name(), function.overload())] = &function;
  }
}

Graph GraphConverter::ConvertModel(onnx::GraphProto& graph, const Opsets& opsets) {
  scope_.opset = DefaultOpset(opsets, 0);
  GraphBuilder builder;
  for (const onnx::ValueInfoProto& input : graph.input())
    builder.AddInput(ConvertSpec(input, true, builder));
  for (onnx::TensorProto& weight : *graph.mutable_initializer()) {
    AddConstant(
        std::string(weight.name()), [&] { return TakeTensor(weight, directory_); }, builder);
  }
  graph.clear_initializer();
  AddContents(graph, builder);
  return std::move(builder).Build();
}

Graph GraphConverter::ConvertSubgraph(const onnx::GraphProto& graph) {
  GraphBuilder builder;
  for (const onnx::ValueInfoProto& input : graph.input())
    builder.AddInput({scope_.Resolve(input.name())});
  AddContents(graph, builder);
  return std::move(builder).BuildSubgraph();
}

Graph GraphConverter::ConvertFunction(const onnx::FunctionProto& function,
                                      const std::vector<bool>& given, Attributes attributes) {
  GraphBuilder builder;
  Scope scope = {.attributes = std::move(attributes), .opset = kNewestOpset};
  for (int i = 0; i < function.input_size(); ++i) {
    builder.AddInput({function.input(i)});
    if (i >= std::ssize(given) || !given[i]) scope.arguments[function.input(i)] = "";
  }
  AddBody(function, std::move(scope), builder);
  // A body may leave out the optional outputs that its caller does not want.
  for (const std::string& output : function.output()) {
    if (!builder.Defines(output)) builder.AddConstant(output, Tensor());
    builder.AddOutput({output});
  }
  return std::move(builder).Build();
}

void GraphConverter::AddContents(const onnx::GraphProto& graph, GraphBuilder& builder) {
  for (const onnx::TensorProto& weight : graph.initializer()) {
    AddConstant(
        scope_.Resolve(weight.name()), [&] { return ConvertTensor(weight, directory_); }, builder);
  }
  for (const onnx::SparseTensorProto& weight : graph.sparse_initializer()) {
    AddConstant(
        scope_.Resolve(weight.values().name()),
        [&] { return ConvertSparseTensor(weight, directory_); }, builder);
  }
  for (const onnx::NodeProto& node : graph.node()) AddNode(node, builder);
  for (const onnx::ValueInfoProto& output : graph.output()) {
    TensorSpec spec = ConvertSpec(output, false, builder);
    spec.name = scope_.Resolve(spec.name);
    builder.AddOutput(std::move(spec));
  }
}

void GraphConverter::AddConstant(const std::string& name, absl::FunctionRef<Tensor()> convert,
                                 GraphBuilder& builder) {
  builder.AddConstant(
      name, InContext([&] { return absl::StrCat("the tensor '", name, "'"); },
                      [&] { return builder.NotingUnsupported(convert).value_or(Tensor()); }));
}

void GraphConverter::AddNode(const onnx::NodeProto& proto, GraphBuilder& builder) {
  Require(++nodes_ <= kMaxNodes, "the model is above the limit of ", kMaxNodes, " nodes");
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const std::string& name : proto.input()) inputs.push_back(scope_.Resolve(name));
  for (const std::string& name : proto.output()) outputs.push_back(scope_.Resolve(name));
  Node node = {
      .name = proto.name().empty() && !outputs.empty() ? outputs[0] : scope_.prefix + proto.name(),
      .op = QualifiedName(proto.domain(), proto.op_type(), proto.overload()),
      .opset = scope_.opset};
  InContext([&] { return Describe(node); },
            [&] {
              for (const onnx::AttributeProto& attribute : proto.attribute()) {
                Require(Lookup(node.attributes, attribute.name()) == nullptr, "the attribute '",
                        attribute.name(), "' repeats");
                if (attribute.ref_attr_name().empty()) {
                  std::optional<Attribute> value =
                      builder.NotingUnsupported([&] { return ConvertAttribute(attribute); });
                  if (value) node.attributes.emplace_back(attribute.name(), *std::move(value));
                } else if (const Attribute* bound =
                               Lookup(scope_.attributes, attribute.ref_attr_name())) {
                  node.attributes.emplace_back(attribute.name(), *bound);
                }
              }
            });

  const auto called = functions_.find(node.op);
  if (called == functions_.end()) {
    Require(node.opset != 0 || !IsDefaultDomain(proto.domain()),
            "the model does not say which opset it uses");
    return builder.AddNode(std::move(node), inputs, outputs);
  }
  const onnx::FunctionProto& function = *called->second;
  Require(scope_.depth < kMaxCallDepth, "the function ", node.op, " calls itself, or lies over ",
          kMaxCallDepth, " calls deep");
  Require(
      std::ssize(inputs) <= function.input_size() && std::ssize(outputs) <= function.output_size(),
      Describe(node), " has more inputs or outputs than its function");
  Scope scope = {.prefix = absl::StrCat(node.name.substr(0, 200), "#", nodes_, "/"),
                 .attributes = std::move(node.attributes),
                 .opset = scope_.opset,
                 .depth = scope_.depth + 1};
  inputs.resize(function.input_size());
  for (int i = 0; i < function.input_size(); ++i) scope.arguments[function.input(i)] = inputs[i];
  // Through Identity, because a function may return one of its inputs.
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (!outputs[i].empty())
      builder.AddNode({.op = "Identity"}, {scope.Resolve(function.output(i))}, {outputs[i]});
  }
  AddBody(function, std::move(scope), builder);
}

void GraphConverter::AddBody(const onnx::FunctionProto& function, Scope scope,
                             GraphBuilder& builder) {
  scope.opset = DefaultOpset(function.opset_import(), scope.opset);
  Scope caller = std::exchange(scope_, std::move(scope));
  for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
    if (fallback.has_g()) Unsupported("a graph as the default of a function's attribute");
    scope_.attributes.emplace_back(fallback.name(), ConvertAttribute(fallback));
  }
  for (const onnx::NodeProto& node : function.node()) AddNode(node, builder);
  scope_ = std::move(caller);
}

Attribute GraphConverter::ConvertAttribute(const onnx::AttributeProto& attribute) {
  switch (attribute.type()) {
    case onnx::AttributeProto::INT:
      return attribute.i();
    case onnx::AttributeProto::FLOAT:
      return attribute.f();
    case onnx::AttributeProto::STRING:
      return attribute.s();
    case onnx::AttributeProto::INTS:
      return std::vector<int64_t>(attribute.ints().begin(), attribute.ints().end());
    case onnx::AttributeProto::FLOATS:
      return std::vector<float>(attribute.floats().begin(), attribute.floats().end());
    case onnx::AttributeProto::STRINGS:
      return std::vector<std::string>(attribute.strings().begin(), attribute.strings().end());
    case onnx::AttributeProto::TENSOR:
      return ConvertTensor(attribute.t(), directory_);
    case onnx::AttributeProto::SPARSE_TENSOR:
      return ConvertSparseTensor(attribute.sparse_tensor(), directory_);
    case onnx::AttributeProto::GRAPH: {
      Require(scope_.depth < kMaxCallDepth, "graphs are nested over ", kMaxCallDepth, " deep");
      const absl::Cleanup restore = [this, scope = scope_] { scope_ = scope; };
      ++scope_.depth;
      return std::make_shared<const Graph>(ConvertSubgraph(attribute.g()));
    }
    default:
      Unsupported("an attribute of kind ", static_cast<int>(attribute.type()));
  }
}

}  // namespace sluice
