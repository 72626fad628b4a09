#include "core/passes/nibbles.h"

#include <algorithm>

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
  for (const Node& node : graph.nodes) {
    if (node.recast_as != "Nibbles") continue;
    const ValueId value = node.outputs[0];
    const Nibbles nibbles = NibblesBehind(value, wiring, ops).value();
    for (Node* reader : wiring.readers(value)) {
      if (reader == nullptr ||
          (reader->op != "DequantizeLinear" && reader->op != "Cast" && reader->op != kGather)) {
        Unsupported("element type ", nibbles.is_signed ? "int4" : "uint4", " in ",
                    reader == nullptr ? "an output" : Describe(*reader));
      }
      if (reader->op == kGather && reader->inputs[0] == value && reader->recast_as.empty())
        RecastGather(*reader, nibbles, graph, ops);
    }
  }
}

}  // namespace sluice
