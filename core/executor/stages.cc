#include "core/executor/stages.h"

#include <algorithm>
#include <ranges>

#include "core/ops/restride.h"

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

// The values that follow from constants, shapes and the inputs in `given`.
std::vector<bool> FindFollowers(const Graph& graph, const OpRegistry& ops,
                                std::span<const ValueId> given = {}) {
  std::vector<bool> follow(graph.values.size());
  for (size_t value = 0; value < follow.size(); ++value) {
    follow[value] = graph.values[value].constant.has_value();
  }
  for (const ValueId input : given) follow[input] = true;
  for (const Node& node : graph.nodes) {
    const bool follows = FollowsFrom(node, ops.DefinitionOf(node), follow);
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) follow[output] = follows;
    }
  }
  return follow;
}

// By itself it needs no plan.
bool IsPlainView(const OpDefinition& op) {
  return op.behaviour().kind == typeid(Restride) && !op.behaviour().rewrite;
}

// For each node, whether it is a stage by itself.
std::vector<bool> FindLoners(const Graph& graph, GraphRole role, const OpRegistry& ops) {
  const std::vector<bool> steady =
      FindFollowers(graph, ops, std::span(graph.inputs).last(graph.captures));
  const auto is_steady = [&](ValueId value) { return steady[value]; };
  std::vector<bool> loners;
  for (const Node& node : graph.nodes) {
    const OpDefinition& op = ops.DefinitionOf(node);
    loners.push_back(
        op.behaviour().sized_by_data || !InputsBy(node, op, kCache, true).empty() ||
        (role == GraphRole::kLoopBody && !std::ranges::all_of(ValueInputs(node, op), is_steady)));
  }
  return loners;
}

// For each node, whether a stage starts with it. An exported decoder's attention gets stages of its
// own: from the Concat that extends a cache to the product of the weights with the values.
std::vector<bool> FindCachedAttention(const Graph& graph) {
  enum Reach : uint8_t { kNothing, kPast, kPresent, kWeights };
  std::vector<Reach> reached(graph.values.size());
  for (const ValueId input : graph.inputs) reached[input] = kPast;
  std::vector<bool> is_output(graph.values.size());
  for (const ValueId output : graph.outputs) is_output[output] = true;

  std::vector<bool> starts(graph.nodes.size() + 1);
  std::optional<size_t> first;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    Reach reach = kNothing;
    for (const ValueId input : node.inputs) {
      if (first && input != kAbsent && reached[input] > kPast)
        reach = std::max(reach, reached[input]);
    }
    if (node.op == "Concat" && node.inputs[0] != kAbsent && reached[node.inputs[0]] == kPast) {
      if (node.inputs.size() == 1) reach = kPast;
      if (node.inputs.size() == 2 && node.outputs[0] != kAbsent && is_output[node.outputs[0]]) {
        reach = kPresent;
        first = first.value_or(index);
      }
    } else if (node.op == "Softmax" && reach == kPresent) {
      reach = kWeights;
    } else if (node.op == "MatMul" && first && reach == kWeights) {
      starts[*first] = starts[index + 1] = true;
      first.reset();
      reach = kNothing;
    }
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) reached[output] = reach;
    }
  }
  return starts;
}

// The values that planning reads: the value inputs, and the shape arithmetic behind them.
std::vector<bool> FindNeeded(const Graph& graph, const OpRegistry& ops) {
  const std::vector<bool> from_shapes = FindFollowers(graph, ops);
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

std::vector<Stage> Cut(const Graph& graph, const OpRegistry& ops, const std::vector<bool>& needed,
                       const std::vector<bool>& loners, const std::vector<bool>& starts) {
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
    if (loners[index]) {
      end_stage(index, false);
      end_stage(index + 1, op.behaviour().sized_by_data || IsPlainView(op));
      continue;
    }
    if (starts[index] ||
        !std::ranges::all_of(ValueInputs(node, op), [&](ValueId input) { return known[input]; })) {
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

std::vector<Stage> FindStages(const Graph& graph, GraphRole role, const Environment& environment) {
  const OpRegistry& ops = *environment.ops;
  const bool may_decode = role == GraphRole::kModel && environment.variety == Variety::kLengths;
  const std::vector<bool> needed = FindNeeded(graph, ops);
  std::vector<Stage> stages =
      Cut(graph, ops, needed, FindLoners(graph, role, ops),
          may_decode ? FindCachedAttention(graph) : std::vector<bool>(graph.nodes.size()));

  std::vector<Stage*> producer(graph.values.size());
  std::vector<const Stage*> last_reader(graph.values.size());
  std::vector<int> places(graph.values.size(), -1);  // Among the outputs of its producer.
  const auto place_of = [&](ValueId value) {
    if (places[value] < 0) {
      places[value] = static_cast<int>(producer[value]->outputs.size());
      producer[value]->outputs.push_back(value);
      producer[value]->delivers.push_back(Stage::kPassedOn);
    }
    return places[value];
  };
  const auto read = [&](Stage& stage, ValueId value) {
    if (value == kAbsent || graph.values[value].constant || producer[value] == &stage ||
        last_reader[value] == &stage) {
      return;
    }
    if (producer[value] != nullptr) place_of(value);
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

  Stage& last = stages.back();
  for (int index = 0; index < std::ssize(graph.outputs); ++index) {
    const ValueId output = graph.outputs[index];
    Stage* const maker = producer[output];
    if (maker != nullptr && maker != &last && !maker->dynamic) {
      const int place = place_of(output);
      if (maker->delivers[place] == Stage::kPassedOn) {
        maker->delivers[place] = index;
        continue;
      }
    }
    if (role != GraphRole::kModel && maker != &last && !graph.values[output].constant) continue;
    read(last, output);
    last.outputs.push_back(output);
    last.delivers.push_back(index);
  }
  return stages;
}

}  // namespace sluice
