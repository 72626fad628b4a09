#include "core/executor/stages.h"

#include <algorithm>
#include <ranges>

namespace sluice {
namespace {

// The inputs that are declared with the trait, or else those without it.
std::vector<ValueId> InputsBy(const Node& node, const OpDefinition& op, const Traits& trait,
                              bool with) {
  std::vector<ValueId> values;
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const OpDefinition::InputSpec* input = op.InputAt(index, node.opset);
    if (node.inputs[index] != kAbsent && (input != nullptr && input->traits.is(trait)) == with)
      values.push_back(node.inputs[index]);
  }
  return values;
}

// Those whose values decide the shapes of a planned node.
std::vector<ValueId> ValueInputs(const Node& node, const OpDefinition& op) {
  if (op.behaviour().sized_by_data) return {};
  return InputsBy(node, op, kReadsValues, true);
}

// Those whose values reach the node's outputs.
std::vector<ValueId> DataInputs(const Node& node, const OpDefinition& op) {
  return InputsBy(node, op, kTypeOnly, false);
}

bool FollowsFrom(const Node& node, const OpDefinition& op, const std::vector<bool>& known) {
  if (op.behaviour().sized_by_data || op.behaviour().random) return false;
  return std::ranges::all_of(DataInputs(node, op), [&](ValueId input) { return known[input]; });
}

// The values that planning reads: the value inputs, and the shape arithmetic behind them.
std::vector<bool> FindNeeded(const Graph& graph, const OpRegistry& ops) {
  std::vector<bool> from_shapes(graph.values.size());
  for (size_t value = 0; value < from_shapes.size(); ++value) {
    from_shapes[value] = graph.values[value].constant.has_value();
  }
  for (const Node& node : graph.nodes) {
    const bool follows = FollowsFrom(node, ops.DefinitionOf(node), from_shapes);
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) from_shapes[output] = follows;
    }
  }

  std::vector<bool> needed(graph.values.size());
  for (const Node& node : std::views::reverse(graph.nodes)) {
    const OpDefinition& op = ops.DefinitionOf(node);
    for (const ValueId input : ValueInputs(node, op)) needed[input] = true;
    const bool is_arithmetic = std::ranges::any_of(node.outputs, [&](ValueId output) {
      return output != kAbsent && needed[output] && from_shapes[output];
    });
    if (!is_arithmetic) continue;
    for (const ValueId input : DataInputs(node, op)) needed[input] = true;
  }
  return needed;
}

std::vector<Stage> Cut(const Graph& graph, const OpRegistry& ops, const std::vector<bool>& needed) {
  std::vector<bool> known(graph.values.size());  // When the current stage is planned.
  for (size_t value = 0; value < known.size(); ++value) {
    known[value] = graph.values[value].constant.has_value();
  }
  for (const ValueId input : graph.inputs) known[input] = needed[input];

  std::vector<Stage> stages;
  const std::span<const Node> nodes = graph.nodes;
  size_t begin = 0;
  const auto end_stage = [&](size_t end, bool dynamic) {
    if (end == begin) return;
    stages.push_back({nodes.subspan(begin, end - begin), dynamic});
    for (const Node& node : stages.back().nodes) {
      for (const ValueId output : node.outputs) {
        if (output != kAbsent) known[output] = needed[output];
      }
    }
    begin = end;
  };
  for (size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    const OpDefinition& op = ops.DefinitionOf(node);
    if (op.behaviour().sized_by_data) {
      end_stage(index, false);
      end_stage(index + 1, true);
      continue;
    }
    if (!std::ranges::all_of(ValueInputs(node, op), [&](ValueId input) { return known[input]; })) {
      end_stage(index, false);
    }
    const bool follows = FollowsFrom(node, op, known);
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) known[output] = follows;
    }
  }
  stages.push_back({nodes.subspan(begin)});
  return stages;
}

}  // namespace

std::vector<Stage> FindStages(const Graph& graph, const OpRegistry& ops) {
  const std::vector<bool> needed = FindNeeded(graph, ops);
  std::vector<Stage> stages = Cut(graph, ops, needed);

  std::vector<Stage*> producer(graph.values.size());
  std::vector<const Stage*> last_reader(graph.values.size());
  const auto read = [&](Stage& stage, ValueId value) {
    if (value == kAbsent || graph.values[value].constant || producer[value] == &stage ||
        last_reader[value] == &stage) {
      return;
    }
    if (producer[value] != nullptr && last_reader[value] == nullptr) {
      producer[value]->outputs.push_back(value);
    }
    last_reader[value] = &stage;
    (needed[value] ? stage.keys : stage.inputs).push_back(value);
  };
  for (Stage& stage : stages) {
    for (const Node& node : stage.nodes) {
      for (const ValueId input : node.inputs) read(stage, input);
      for (const ValueId output : node.outputs) {
        if (output != kAbsent) producer[output] = &stage;
      }
    }
  }
  for (const ValueId output : graph.outputs) read(stages.back(), output);
  stages.back().outputs = graph.outputs;
  return stages;
}

}  // namespace sluice
