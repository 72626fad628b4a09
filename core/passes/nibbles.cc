#include "core/passes/nibbles.h"

#include <algorithm>
#include <map>

#include "core/graph/onnx_types.h"
#include "core/passes/loading.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr std::string_view kGather = "com.microsoft.GatherBlockQuantized";

// The table stays packed if each of its rows has bytes of its own.
void RecastGather(Node& gather, const Nibbles& table, Graph& graph, const OpRegistry& ops) {
  const int64_t axis = TypedNode(ops.DefinitionOf(gather), gather).Int("gather_axis");
  const int64_t rank = std::ssize(table.shape);
  const bool stays = rank > 1 && table.shape.back() % 2 == 0 && axis != -1 && axis != rank - 1;
  if (stays) {
    Shape rows = table.shape;
    rows.back() /= 2;
    const Tensor& bytes = graph.values[table.bytes].constant.value();
    gather.inputs[0] =
        AddValue(graph, {.constant = ViewOf(bytes, {Contiguous(DType::kUint8, std::move(rows))})});
  }
  std::erase_if(gather.attributes, [](const auto& each) { return each.first == "bits"; });
  gather.attributes.emplace_back("bits", stays ? 4 : 8);
  gather.attributes.emplace_back("signed", stays && table.is_signed ? 1 : 0);
  gather.recast_as = "GatherNibbles";
}

}  // namespace

std::optional<Nibbles> NibblesBehind(ValueId value, const Wiring& wiring, const OpRegistry& ops) {
  const Node* maker = wiring.MakerOf(value);
  if (maker == nullptr || maker->recast_as != "Nibbles") return std::nullopt;
  const TypedNode node(ops.DefinitionOf(*maker), *maker);
  return Nibbles{maker->inputs[0], node.Get<Ints>("shape"), node.Flag("signed")};
}

void AdmitNibbles(Graph& graph, const OpRegistry& ops) {
  if (std::ranges::count(graph.nodes, "Nibbles", &Node::recast_as) == 0) return;
  const Wiring wiring(graph);
  const auto behind = [&](ValueId value) { return NibblesBehind(value, wiring, ops); };
  const auto takes_bytes = [&](const Node& node) {
    if (node.op == "Cast") return true;
    if (behind(InputOf(node, 1))) return false;
    const ValueId zero_point = InputOf(node, node.op == kGather ? 3 : 2);
    if (zero_point != kAbsent && !behind(zero_point)) return false;
    return (node.op == "DequantizeLinear" || node.op == kGather) && behind(node.inputs[0]);
  };

  std::vector<Node> nodes;
  std::map<ValueId, ValueId> narrowed;
  const auto give_own_type = [&](ValueId& value) {
    const std::optional<Nibbles> nibbles = behind(value);
    if (!nibbles) return;
    const auto [known, is_new] = narrowed.try_emplace(value);
    if (is_new) {
      const std::string name = graph.values[value].name;
      known->second = AddValue(graph, {name});
      nodes.push_back(
          {.name = name,
           .op = "Cast",
           .attributes = {{"to", OnnxCode(nibbles->is_signed ? DType::kInt4 : DType::kUint4)}},
           .inputs = {value},
           .outputs = {known->second}});
    }
    value = known->second;
  };
  for (Node node : graph.nodes) {
    if (!takes_bytes(node)) {
      std::ranges::for_each(node.inputs, give_own_type);
    } else if (node.op == kGather) {
      RecastGather(node, behind(node.inputs[0]).value(), graph, ops);
    }
    nodes.push_back(std::move(node));
  }
  std::ranges::for_each(graph.outputs, give_own_type);
  graph.nodes = std::move(nodes);
}

}  // namespace sluice
