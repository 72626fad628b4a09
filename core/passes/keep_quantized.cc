// A quantised file mostly says "dequantise, compute, quantise". This leaves out the first of those
// wherever the work can be done on the stored values. The last is a pattern's to take in.

#include <algorithm>
#include <set>

#include "core/passes/conversions.h"
#include "core/passes/loading.h"
#include "core/passes/scale_products.h"

namespace sluice {
namespace {

// Each element of its outputs is one of its data's, chosen alike before and after quantising.
bool OnlySelects(const Node& node, const OpRegistry& ops) {
  static const auto* const movers = new std::set<std::string_view>{
      "Concat", "DepthToSpace", "Expand", "Flatten", "Gather", "Identity",  "MaxPool",  "Reshape",
      "Slice",  "SpaceToDepth", "Split",  "Squeeze", "Tile",   "Transpose", "Unsqueeze"};
  if (node.op != "Resize") return movers->contains(node.op);
  const TypedNode resize(ops.DefinitionOf(node), node);
  return resize.Get<std::string>("mode") == "nearest" &&
         resize.GetOr<std::string>("coordinate_transformation_mode", "") != "tf_crop_and_resize";
}

std::span<ValueId> DataInputs(Node& node) {
  const std::span<ValueId> all = node.inputs;
  return node.op == "Concat" || all.empty() ? all : all.first(1);
}

// A copy of a conversion that reads `source`, and makes a new value.
ValueId Repeat(const Node& conversion, ValueId source, Graph& graph, std::vector<Node>& nodes) {
  Node& copy = nodes.emplace_back(conversion);
  copy.inputs[0] = source;
  copy.outputs = {AddValue(graph)};
  return copy.outputs[0];
}

// The steps below know the standard's names alone. An attribute means the same under either.
void RenameVendorConversions(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.op != "com.microsoft.QuantizeLinear" && node.op != "com.microsoft.DequantizeLinear")
      continue;
    node.op.erase(0, node.op.rfind('.') + 1);
    node.opset = kNewestOpset;
  }
}

// ONNX Runtime's optimiser fuses an activation into a product of dequantised weights too.
void DetachVendorActivations(Graph& graph) {
  const Wiring wiring(graph);
  std::vector<Node> nodes;
  for (Node node : graph.nodes) {
    const bool is_conv = node.op == "com.microsoft.FusedConv" && InputOf(node, 3) == kAbsent;
    if ((is_conv || node.op == "com.microsoft.FusedGemm") &&
        wiring.MadeBy(node.inputs[1], "DequantizeLinear") != nullptr) {
      Node& product = nodes.emplace_back(node);
      product.op = is_conv ? "Conv" : "Gemm";
      std::erase_if(product.attributes,
                    [](const auto& each) { return each.first.starts_with("activation"); });
      node.inputs = product.outputs = {AddValue(graph)};
      node.recast_as = "DetachedActivation";
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

// The instructions that multiply bytes want unsigned ones on the left. Where only conversions see
// a signed value, shifting their zero points changes the result for no number.
void StoreUnsigned(Graph& graph, const Environment& environment) {
  const Wiring wiring(graph);
  const Conversions conversions(graph, environment);
  const auto is_signed = [&](const Node* node) {
    const Conversion found = conversions.Read(node);
    return found.is_per_tensor() && found.zero_point != kAbsent &&
           conversions.Constant(found.zero_point)->dtype() == DType::kInt8;
  };
  const auto shift = [&](Node* node) {
    const auto zero = static_cast<uint8_t>(conversions.Numbers(node->inputs[2])[0] + 128);
    node->inputs[2] = AddValue(graph, {.constant = Tensor::Scalar(zero)});
  };
  for (Node& node : graph.nodes) {
    if (node.op != "QuantizeLinear" || !is_signed(&node)) continue;
    const std::vector<Node*>& readers = wiring.readers(node.outputs[0]);
    if (!std::ranges::all_of(readers, [&](const Node* reader) {
          return is_signed(reader) && reader->op == "DequantizeLinear";
        })) {
      continue;
    }
    shift(&node);
    std::ranges::for_each(readers, shift);
  }
}

// Quantize(op(Dequantize(x))) is op(Quantize(Dequantize(x))), which is mostly just op(x).
void SelectStoredValues(Graph& graph, const Environment& environment) {
  const Wiring wiring(graph);
  const Conversions conversions(graph, environment);
  const auto dequantizing = [&](ValueId input) {
    return conversions.Read(wiring.MadeBy(input, "DequantizeLinear"));
  };
  const auto quantizing = [&](ValueId output) {
    const Node* reader = wiring.SoleReader(output);
    return conversions.Read(reader != nullptr && reader->op == "QuantizeLinear" ? reader : nullptr);
  };
  std::vector<Node> nodes;
  std::set<const Node*> hoisted;
  for (const Node& original : graph.nodes) {
    if (hoisted.contains(&original)) continue;
    Node node = original;
    const Conversion target =
        OnlySelects(node, *environment.ops) ? quantizing(node.outputs[0]) : Conversion();
    const auto is_like_target = [&](ValueId output) {
      return quantizing(output).is_per_tensor() && conversions.Agree(quantizing(output), target);
    };
    const std::span<ValueId> data = DataInputs(node);
    if (target.is_per_tensor() && std::ranges::all_of(node.outputs, is_like_target) &&
        std::ranges::all_of(data, &Conversion::is_per_tensor, dequantizing)) {
      for (ValueId& input : data) {
        const Conversion source = dequantizing(input);
        input = conversions.Agree(source, target) ? source.source
                                                  : Repeat(*target.node, input, graph, nodes);
      }
      for (ValueId& output : node.outputs) {
        const Node* quantize = quantizing(output).node;
        hoisted.insert(quantize);
        output = quantize->outputs[0];
      }
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
  RemoveUnused(graph);
}

// A group takes in only what nothing else reads.
void UnshareDequantizing(Graph& graph, const Environment& environment) {
  static const auto* const groupers = new std::set<std::string_view>{
      "Add", "AveragePool", "GlobalAveragePool", "Mul", "ReduceMean"};
  const Wiring wiring(graph);
  const Conversions conversions(graph, environment);
  std::vector<Node> nodes;
  for (Node node : graph.nodes) {
    for (ValueId& input :
         std::span(node.inputs).first(groupers->contains(node.op) ? node.inputs.size() : 0)) {
      const Conversion shared = conversions.Read(wiring.MadeBy(input, "DequantizeLinear"));
      if (shared.is_per_tensor() && wiring.readers(input).size() > 1 &&
          conversions.Constant(shared.source) == nullptr) {
        input = Repeat(*shared.node, shared.source, graph, nodes);
      }
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
  RemoveUnused(graph);
}

}  // namespace

void KeepQuantized(Graph& graph, const Environment& environment) {
  const auto quantizes = [](const Node& node) { return node.op.ends_with("uantizeLinear"); };
  if (std::ranges::none_of(graph.nodes, quantizes)) return;
  RenameVendorConversions(graph);
  DetachVendorActivations(graph);
  StoreUnsigned(graph, environment);
  ScaleProducts(graph, environment);
  SelectStoredValues(graph, environment);
  UnshareDequantizing(graph, environment);
}

}  // namespace sluice
