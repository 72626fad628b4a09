#include <algorithm>
#include <map>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "core/error/error.h"
#include "core/formats/onnx_proto.h"
#include "core/graph/builder.h"

namespace sluice {
namespace {

template <class Proto>
using Repeated = google::protobuf::RepeatedPtrField<Proto>;

constexpr int kMaxGraphDepth = 32;
constexpr int kMaxCallDepth = 32;
constexpr int64_t kMaxNodes = 1'000'000;
constexpr int64_t kMaxInlinedBytes = int64_t{2} << 30;  // All that a file could hold.

bool IsDefaultDomain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

std::string QualifiedName(std::string_view domain, std::string_view name,
                          std::string_view overload) {
  return absl::StrCat(IsDefaultDomain(domain) ? "" : absl::StrCat(domain, "."), name,
                      overload.empty() ? "" : ":", overload);
}

std::string OpOf(const onnx::NodeProto& node) {
  return QualifiedName(node.domain(), node.op_type(), node.overload());
}

// Of several imports of one domain, the standard binds the highest.
int DefaultOpset(const Repeated<onnx::OperatorSetIdProto>& imports, int fallback) {
  std::optional<int64_t> highest;
  for (const onnx::OperatorSetIdProto& opset : imports) {
    if (IsDefaultDomain(opset.domain()) && (!highest || opset.version() > *highest))
      highest = opset.version();
  }
  if (!highest) return fallback;
  if (*highest < kOldestOpset || *highest > kNewestOpset)
    Unsupported("opset ", *highest, "; expected ", kOldestOpset, " to ", kNewestOpset);
  return static_cast<int>(*highest);
}

const Attribute* Lookup(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  return found == attributes.end() ? nullptr : &found->second;
}

// How many values a node passes to its subgraph. Unset if only its op knows.
std::optional<int> ArgumentCount(const Node& node, int inputs) {
  if (node.op == "If") return 0;
  if (node.op == "SequenceMap") return inputs;
  if (node.op == "Loop") return std::max(inputs, 2);
  if (node.op == "Scan") return node.opset < 9 ? inputs - 1 : inputs;
  return std::nullopt;
}

void CheckCallDepth(int depth, std::string_view function) {
  Require(depth <= kMaxCallDepth, "the function ", function,
          " calls itself, or lies over the depth limit of ", kMaxCallDepth, " calls");
}

// What inlining makes of some nodes. It can be exponentially more than the file holds.
struct InlinedSize {
  int64_t nodes = 0;
  int64_t bytes = 0;  // Of the copies of functions, and of the names and attributes they are given.

  void AddWithinLimits(const InlinedSize& more) {
    nodes += more.nodes;
    bytes += more.bytes;
    Require(nodes <= kMaxNodes, "the model is above the limit of ", kMaxNodes, " nodes");
    Require(bytes <= kMaxInlinedBytes,
            "the model's functions are above the limit of 2 GB once they are inlined");
  }
};

// Tensors and graphs are shared, so a copy of one takes none.
int64_t BytesToCopy(const Attribute& attribute) {
  return std::visit(
      []<class T>(const T& value) {
        int64_t bytes = 0;
        if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          for (const std::string& text : value) bytes += std::ssize(text);
        }
        if constexpr (std::ranges::range<T>) bytes += value.size() * sizeof(typename T::value_type);
        return bytes;
      },
      attribute);
}

class GraphConverter {
 public:
  GraphConverter(DataFolder directory, const Repeated<onnx::FunctionProto>& functions);

  // Takes the graph's weights.
  Graph Convert(onnx::GraphProto& graph, int opset);

 private:
  struct Function {
    const onnx::FunctionProto* proto = nullptr;
    std::optional<InlinedSize> size;
  };

  // The function call that is being inlined, if any.
  struct Scope {
    std::string prefix;  // Makes its names unique.
    std::map<std::string, std::string> arguments;
    Attributes attributes;
    int opset = 0;
    int call_depth = 0;

    std::string Resolve(const std::string& name) const;
  };

  InlinedSize Measure(const Repeated<onnx::NodeProto>& nodes, int call_depth);
  void CountNestedGraph(const Attribute& attribute, int depth);

  Graph ConvertSubgraph(const onnx::GraphProto& graph, std::optional<int> argument_count);
  void AddContents(const onnx::GraphProto& graph, const std::set<std::string>& overridden,
                   GraphBuilder& builder);
  void AddConstant(const std::string& name, absl::FunctionRef<Tensor()> convert,
                   GraphBuilder& builder);
  void AddNibbles(onnx::TensorProto& weight, GraphBuilder& builder);
  void AddNode(const onnx::NodeProto& proto, GraphBuilder& builder);
  void AddAttributes(const onnx::NodeProto& proto, Node& node, GraphBuilder& builder);
  void AddBody(const onnx::FunctionProto& function, Scope scope, GraphBuilder& builder);
  Attribute ConvertAttribute(const onnx::AttributeProto& attribute,
                             std::optional<int> argument_count);

  DataFolder directory_;
  std::map<std::string, Function> functions_;
  Scope scope_;
  int graph_depth_ = 1;
  int64_t nodes_converted_ = 0;
  InlinedSize size_;
};

std::string GraphConverter::Scope::Resolve(const std::string& name) const {
  if (name.empty()) return name;
  const auto argument = arguments.find(name);
  return argument != arguments.end() ? argument->second : prefix + name;
}

GraphConverter::GraphConverter(DataFolder directory, const Repeated<onnx::FunctionProto>& functions)
    : directory_(std::move(directory)) {
  for (const onnx::FunctionProto& function : functions) {
    functions_[QualifiedName(function.domain(), function.name(), function.overload())] = {
        &function};
  }
}

// Visits each function once, so that a refusal takes no longer than reading the file.
InlinedSize GraphConverter::Measure(const Repeated<onnx::NodeProto>& nodes, int call_depth) {
  InlinedSize size;
  for (const onnx::NodeProto& node : nodes) {
    size.AddWithinLimits({.nodes = 1});
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) size.AddWithinLimits(Measure(attribute.g().node(), call_depth));
    }
    const auto called = functions_.find(OpOf(node));
    if (called == functions_.end()) continue;
    CheckCallDepth(call_depth + 1, called->first);
    Function& function = called->second;
    if (!function.size) {
      function.size = Measure(function.proto->node(), call_depth + 1);
      function.size->bytes += static_cast<int64_t>(function.proto->ByteSizeLong());
    }
    size.AddWithinLimits(*function.size);
  }
  return size;
}

// A graph that a function is given is converted once, but later passes walk it at each use.
void GraphConverter::CountNestedGraph(const Attribute& attribute, int depth) {
  const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&attribute);
  if (graph == nullptr) return;
  CheckGraphDepth(depth);
  size_.AddWithinLimits({.nodes = std::max<int64_t>(1, std::ssize((*graph)->nodes)),
                         .bytes = std::ssize((*graph)->values) * int64_t{sizeof(Value)}});
  for (const Node& node : (*graph)->nodes) {
    for (const auto& [name, inner] : node.attributes) CountNestedGraph(inner, depth + 1);
  }
}

Graph GraphConverter::Convert(onnx::GraphProto& graph, int opset) {
  scope_.opset = opset;
  size_ = Measure(graph.node(), 0);
  GraphBuilder builder;
  std::set<std::string_view> inputs;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    inputs.insert(input.name());
    builder.AddInput(ConvertSpec(input, true, builder));
  }
  for (onnx::TensorProto& weight : *graph.mutable_initializer()) {
    const std::string name = weight.name();
    if (HasNibbles(weight) && !inputs.contains(name)) {
      AddNibbles(weight, builder);
    } else {
      AddConstant(name, [&] { return TakeTensor(weight, directory_); }, builder);
    }
  }
  graph.clear_initializer();
  AddContents(graph, {}, builder);
  return std::move(builder).Build();
}

Graph GraphConverter::ConvertSubgraph(const onnx::GraphProto& graph,
                                      std::optional<int> argument_count) {
  const absl::Cleanup leave = [this] { --graph_depth_; };
  CheckGraphDepth(++graph_depth_);

  // Up to IR 3 every weight is also listed as an input. It is one only if the node feeds it.
  std::set<std::string> weights;
  for (const onnx::TensorProto& weight : graph.initializer()) weights.insert(weight.name());
  for (const onnx::SparseTensorProto& weight : graph.sparse_initializer())
    weights.insert(weight.values().name());
  const auto is_weight = [&](const onnx::ValueInfoProto& input) {
    return weights.contains(input.name());
  };
  int64_t weights_fed = argument_count.value_or(0) -
                        (graph.input_size() - std::ranges::count_if(graph.input(), is_weight));

  GraphBuilder builder;
  std::set<std::string> fed;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (is_weight(input) && --weights_fed < 0) continue;
    fed.insert(input.name());
    builder.AddInput({scope_.Resolve(input.name())});
  }
  AddContents(graph, fed, builder);
  return std::move(builder).BuildSubgraph();
}

void GraphConverter::AddContents(const onnx::GraphProto& graph,
                                 const std::set<std::string>& overridden, GraphBuilder& builder) {
  for (const onnx::TensorProto& weight : graph.initializer()) {
    if (overridden.contains(weight.name())) continue;
    AddConstant(
        scope_.Resolve(weight.name()), [&] { return ConvertTensor(weight, directory_); }, builder);
  }
  for (const onnx::SparseTensorProto& weight : graph.sparse_initializer()) {
    if (overridden.contains(weight.values().name())) continue;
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

// The bytes stay packed, behind a node that gives each value a byte of its own.
void GraphConverter::AddNibbles(onnx::TensorProto& weight, GraphBuilder& builder) {
  const std::string name = weight.name();
  const std::string packed = name + "#packed";
  Node node = {
      .op = "Constant",
      .attributes = {{"shape", std::vector<int64_t>(weight.dims().begin(), weight.dims().end())},
                     {"signed", int64_t{weight.data_type() == onnx::TensorProto::INT4}}},
      .recast_as = "Nibbles"};
  AddConstant(packed, [&] { return TakeNibbles(weight, directory_); }, builder);
  builder.AddNode(std::move(node), {packed}, {name});
}

void GraphConverter::AddNode(const onnx::NodeProto& proto, GraphBuilder& builder) {
  ++nodes_converted_;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const std::string& name : proto.input()) {
    size_.AddWithinLimits({.bytes = std::ssize(inputs.emplace_back(scope_.Resolve(name)))});
  }
  for (const std::string& name : proto.output()) outputs.push_back(scope_.Resolve(name));
  Node node = {
      .name = proto.name().empty() && !outputs.empty() ? outputs[0] : scope_.prefix + proto.name(),
      .op = OpOf(proto),
      .opset = scope_.opset};
  InContext([&] { return Describe(node); }, [&] { AddAttributes(proto, node, builder); });

  const auto called = functions_.find(node.op);
  if (called == functions_.end()) {
    Require(node.opset != 0 || !IsDefaultDomain(proto.domain()),
            "the model does not say which opset it uses");
    return builder.AddNode(std::move(node), inputs, outputs);
  }
  const onnx::FunctionProto& function = *called->second.proto;
  CheckCallDepth(scope_.call_depth + 1, node.op);
  Require(
      std::ssize(inputs) <= function.input_size() && std::ssize(outputs) <= function.output_size(),
      Describe(node), " has more inputs or outputs than its function");
  Scope scope = {.prefix = absl::StrCat(node.name.substr(0, 200), "#", nodes_converted_, "/"),
                 .attributes = std::move(node.attributes),
                 .opset = scope_.opset,
                 .call_depth = scope_.call_depth + 1};
  inputs.resize(function.input_size());
  for (int i = 0; i < function.input_size(); ++i) scope.arguments[function.input(i)] = inputs[i];
  // Through Identity, because a function may return one of its inputs.
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (!outputs[i].empty())
      builder.AddNode({.op = "Identity"}, {scope.Resolve(function.output(i))}, {outputs[i]});
  }
  AddBody(function, std::move(scope), builder);
}

void GraphConverter::AddAttributes(const onnx::NodeProto& proto, Node& node,
                                   GraphBuilder& builder) {
  std::set<std::string_view> names;
  for (const onnx::AttributeProto& attribute : proto.attribute()) {
    Require(names.insert(attribute.name()).second, "the attribute '", attribute.name(),
            "' repeats");
    // A value carries its type, and an empty optional needs none.
    if (attribute.type() == onnx::AttributeProto::TYPE_PROTO && node.op == "Optional") continue;
    if (attribute.ref_attr_name().empty()) {
      std::optional<Attribute> value = builder.NotingUnsupported(
          [&] { return ConvertAttribute(attribute, ArgumentCount(node, proto.input_size())); });
      if (value) node.attributes.emplace_back(attribute.name(), *std::move(value));
    } else if (const Attribute* bound = Lookup(scope_.attributes, attribute.ref_attr_name())) {
      size_.AddWithinLimits({.bytes = BytesToCopy(*bound)});
      if (!functions_.contains(node.op)) CountNestedGraph(*bound, graph_depth_ + 1);
      node.attributes.emplace_back(attribute.name(), *bound);
    }
  }
}

void GraphConverter::AddBody(const onnx::FunctionProto& function, Scope scope,
                             GraphBuilder& builder) {
  scope.opset = DefaultOpset(function.opset_import(), scope.opset);
  Scope caller = std::exchange(scope_, std::move(scope));
  const absl::Cleanup restore = [&] { scope_ = std::move(caller); };
  for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
    if (fallback.has_g()) Unsupported("a graph as the default of a function's attribute");
    scope_.attributes.emplace_back(fallback.name(), ConvertAttribute(fallback, std::nullopt));
  }
  for (const onnx::NodeProto& node : function.node()) AddNode(node, builder);
}

Attribute GraphConverter::ConvertAttribute(const onnx::AttributeProto& attribute,
                                           std::optional<int> argument_count) {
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
    case onnx::AttributeProto::GRAPH:
      return std::make_shared<const Graph>(ConvertSubgraph(attribute.g(), argument_count));
    default:
      Unsupported("an attribute of kind ", static_cast<int>(attribute.type()));
  }
}

}  // namespace

Graph ConvertModel(onnx::ModelProto& model, const DataFolder& directory) {
  Graph graph = GraphConverter(directory, model.functions())
                    .Convert(*model.mutable_graph(), DefaultOpset(model.opset_import(), 0));
  graph.metadata = ConvertMetadata(model);
  return graph;
}

void CheckGraphDepth(int depth) {
  Require(depth <= kMaxGraphDepth, "graphs are nested over ", kMaxGraphDepth,
          " deep, counting the model's own: that is the depth limit");
}

}  // namespace sluice
