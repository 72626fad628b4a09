// Exporters hand a loop its weights as states that the body passes on unchanged. As captured values
// they are never copied, and those that are constants get packed once.

#include <algorithm>

#include "core/passes/loading.h"
#include "core/passes/wiring.h"

namespace sluice {
namespace {

// Where the states start among the inputs and outputs.
struct States {
  size_t node_inputs;
  size_t body_inputs;
  size_t body_outputs;
  size_t count;
};

// None for a node that is no loop, or that is malformed and will say so when it runs.
std::optional<States> StatesOf(const Node& node, const Graph& body, const OpRegistry& ops) {
  const OpDefinition& definition = ops.DefinitionOf(node);
  const size_t given = node.inputs.size() - node.captures;
  if (!definition.behaviour().sized_by_data || body.inputs.size() - body.captures != given)
    return std::nullopt;
  std::optional<States> states;
  if (node.op == "Loop" && given >= 2) states = {2, 2, 1, given - 2};
  if (node.op == "Scan" && node.opset >= 9) {
    const auto scanned = static_cast<size_t>(TypedNode(definition, node).Int("num_scan_inputs"));
    if (scanned <= given) states = {0, 0, 0, given - scanned};
  }
  if (states && body.outputs.size() < states->body_outputs + states->count) return std::nullopt;
  return states;
}

template <class T>
T Extract(std::vector<T>& items, size_t index) {
  T item = std::move(items[index]);
  items.erase(items.begin() + static_cast<ptrdiff_t>(index));
  return item;
}

void BypassIdentities(Graph& body) {
  const Wiring wiring(body);
  for (ValueId& output : body.outputs) {
    while (const Node* identity = wiring.MadeBy(output, "Identity")) output = identity->inputs[0];
  }
}

// Appends to `nodes` what stands in for the outputs that the loop loses.
void CaptureUnchangedStates(Node& loop, Graph& body, const States& states,
                            std::vector<Node>& nodes) {
  for (size_t state = states.count; state-- > 0;) {
    if (body.outputs[states.body_outputs + state] != body.inputs[states.body_inputs + state])
      continue;
    Extract(body.outputs, states.body_outputs + state);
    Extract(body.output_specs, states.body_outputs + state);
    body.inputs.push_back(Extract(body.inputs, states.body_inputs + state));
    ++body.captures;
    loop.inputs.push_back(Extract(loop.inputs, states.node_inputs + state));
    ++loop.captures;
    if (state >= loop.outputs.size()) continue;
    nodes.push_back({.name = loop.name,
                     .op = "Identity",
                     .inputs = {loop.inputs.back()},
                     .outputs = {Extract(loop.outputs, state)}});
  }
}

}  // namespace

void PrepareBodies(Graph& graph, const OpRegistry& ops) {
  const bool identity_is_custom = !ops.Find("Identity")->behaviour().expand;
  if (identity_is_custom) return;
  std::vector<Node> nodes;
  for (Node& node : graph.nodes) {
    for (auto& [name, attribute] : node.attributes) {
      auto* shared = std::get_if<std::shared_ptr<const Graph>>(&attribute);
      if (shared == nullptr) continue;
      Graph body = **shared;
      BypassIdentities(body);
      if (const std::optional<States> states = StatesOf(node, body, ops))
        CaptureUnchangedStates(node, body, *states, nodes);
      *shared = std::make_shared<const Graph>(std::move(body));
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace sluice
