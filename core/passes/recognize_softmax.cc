// Some exporters spell Softmax and LogSoftmax out. The ops themselves take one pass, and LogSoftmax
// keeps the small terms that the logarithm of a sum loses.

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/passes/loading.h"
#include "core/passes/wiring.h"

namespace sluice {
namespace {

class Matcher {
 public:
  Matcher(Graph& graph, const OpRegistry& ops) : graph_(graph), ops_(ops), wiring_(graph) {}

  // `last` is powers / sum, or shifted - log(sum), where shifted = x - max and powers =
  // exp(shifted).
  void Replace(Node& last) const {
    const bool is_log = last.op == "Sub";
    const Node* log = is_log ? OnlyFor(last.inputs[1], "Log", 1) : nullptr;
    if (is_log && log == nullptr) return;
    const Node* sum = OnlyFor(is_log ? log->inputs[0] : last.inputs[1], "ReduceSum", 1);
    const Node* powers = sum != nullptr ? OnlyFor(sum->inputs[0], "Exp", is_log ? 1 : 2) : nullptr;
    if (powers == nullptr || last.inputs[0] != (is_log ? powers->inputs[0] : sum->inputs[0]))
      return;
    const Node* shifted = OnlyFor(powers->inputs[0], "Sub", is_log ? 2 : 1);
    if (shifted == nullptr || !shifted->attributes.empty()) return;
    const Node* largest = OnlyFor(shifted->inputs[1], "ReduceMax", 1);
    if (largest == nullptr || largest->inputs[0] != shifted->inputs[0]) return;
    const std::optional<int64_t> axis = SoleKeptAxis(*largest);
    if (!axis || axis != SoleKeptAxis(*sum)) return;

    last.op = is_log ? "LogSoftmax" : "Softmax";
    last.opset = kNewestOpset;
    last.inputs = {largest->inputs[0]};
    last.attributes = {{"axis", *axis}};
  }

 private:
  // The value's maker, if that is such an op and the pattern's own `readers` are all that it has.
  const Node* OnlyFor(ValueId value, std::string_view op, size_t readers) const {
    return wiring_.readers(value).size() == readers ? wiring_.MadeBy(value, op) : nullptr;
  }

  std::optional<int64_t> SoleKeptAxis(const Node& reduction) const {
    const TypedNode node(ops_.DefinitionOf(reduction), reduction);
    Ints axes = node.GetOr("axes", Ints());
    if (const ValueId input = InputOf(reduction, 1); input != kAbsent) {
      const std::optional<Tensor>& given = graph_.values[input].constant;
      if (given && given->dtype() == DType::kInt64 && given->size() == 1)
        axes = ValuesAs<int64_t>(*given);
    }
    return node.Flag("keepdims") && axes.size() == 1 ? std::optional(axes[0]) : std::nullopt;
  }

  const Graph& graph_;
  const OpRegistry& ops_;
  Wiring wiring_;
};

}  // namespace

void RecognizeSoftmax(Graph& graph, const OpRegistry& ops) {
  if (std::ranges::count(graph.nodes, "ReduceMax", &Node::op) == 0) return;
  const Matcher matcher(graph, ops);
  for (Node& node : graph.nodes) {
    // Before opset 7 these had attributes that change how they broadcast.
    if ((node.op == "Sub" || node.op == "Div") && node.attributes.empty()) matcher.Replace(node);
  }
  RemoveUnused(graph);
}

}  // namespace sluice
