#include "core/executor/twins.h"

#include <unordered_map>

#include "core/graph/fingerprint.h"

namespace sluice {
namespace {

// Values are numbered as they appear. A small constant goes by what it holds.
std::optional<Fingerprint> FingerprintOf(const Stage& stage, const Graph& graph,
                                         WeightStore& weights) {
  enum Kind : uint8_t { kLeftOut, kLocal, kSmall, kWeight };
  Fingerprint print;
  std::unordered_map<ValueId, int64_t> numbers;
  const auto add = [&](ValueId value) {
    if (value == kAbsent) return print.Add({kLeftOut});
    const std::optional<Tensor>& constant = graph.values[value].constant;
    if (!constant) return print.Add({kLocal, numbers.emplace(value, numbers.size()).first->second});
    if (!Fingerprint::Takes(*constant)) return print.Add({kWeight, value});
    weights.KeepReadable(*constant);
    print.Add({kSmall});
    print.AddValues(*constant);
  };
  for (const auto* values : {&stage.inputs, &stage.keys, &stage.outputs}) {
    print.Add({std::ssize(*values)});
    for (const ValueId value : *values) add(value);
  }
  for (const Node& node : stage.nodes) {
    if (!print.AddKindOf(node)) return std::nullopt;
    for (const ValueId value : node.inputs) add(value);
    for (const ValueId value : node.outputs) add(value);
  }
  return print;
}

}  // namespace

void FindTwins(std::span<Stage> stages, const Graph& graph, WeightStore& weights) {
  std::unordered_map<std::string, size_t> firsts;
  for (size_t index = 0; index < stages.size(); ++index) {
    Stage& stage = stages[index];
    stage.twin = index;
    if (stage.dynamic || index + 1 == stages.size()) continue;
    if (const std::optional<Fingerprint> print = FingerprintOf(stage, graph, weights))
      stage.twin = firsts.try_emplace(print->bytes(), index).first->second;
  }
}

}  // namespace sluice
