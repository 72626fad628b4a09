#include "core/passes/matcher.h"

#include <algorithm>
#include <set>

#include "core/elementwise/copy.h"

namespace sluice {

const Operation* Matcher::Producer(ValueId value, std::string_view op) const {
  if (producers_[value] < 0) return nullptr;
  const Operation& producer = graph_.operations[producers_[value]];
  return op.empty() || producer.row->name == op ? &producer : nullptr;
}

const Operation* Matcher::SoleProducer(ValueId value, std::string_view op) const {
  return readers_[value] == 1 ? Producer(value, op) : nullptr;
}

std::optional<double> Matcher::Number(ValueId value) const {
  const std::optional<Tensor>& constant = graph_.values[value].constant;
  if (!constant || constant->size() != 1) return std::nullopt;
  return constant->dtype() == DType::kFloat32 ? *constant->data<float>()
                                              : ValuesAs<double>(*constant)[0];
}

void Matcher::Replace(Operation& last, const OpRow& row, std::vector<ValueId> inputs,
                      Analysis analysis) {
  std::set<int> covered;
  std::vector<ValueId> pending = last.inputs;
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (value == kAbsent || producers_[value] < 0 || std::ranges::count(inputs, value) > 0 ||
        !covered.insert(producers_[value]).second) {
      continue;
    }
    std::ranges::copy(graph_.operations[producers_[value]].inputs, std::back_inserter(pending));
  }

  Operation fused = {
      .row = &row,
      .node = &graph_.emitted_nodes.emplace_back(Node{.op = std::string(row.name), .outputs = {0}}),
      .origin = last.origin,
      .inputs = std::move(inputs),
      .outputs = last.outputs,
      .analysis = std::move(analysis),
      .op = row.name};
  for (const int index : covered) fused.Absorb(graph_.operations[index]);
  fused.Absorb(last);
  last = std::move(fused);
}

void Matcher::Replace(Operation& last, const OpRow& row, std::vector<ValueId> inputs,
                      Attributes attributes) {
  Replace(last, row, std::move(inputs), Analysis());
  graph_.emitted_nodes.back().attributes = std::move(attributes);
  last.analysis = row.rule(graph_.OpFor(last));
}

}  // namespace sluice
