#include <algorithm>

#include "core/elementwise/formula_loop.h"
#include "core/passes/passes.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// More would not keep their tiles in the first-level cache.
constexpr size_t kMaxInputs = 12;

const Formula* FormulaIn(const Operation& operation) {
  return std::any_cast<Formula>(&operation.analysis.parameters);
}

// Makes `follower` compute the producer's result itself, unless the formula would grow too large.
bool Join(const TypedGraph& graph, const Operation& producer, Operation& follower,
          std::vector<int>& readers) {
  const ValueId joint = producer.outputs[0];
  std::vector<ValueId> inputs;
  std::vector<DType> dtypes;
  const auto terms_for = [&](const std::vector<ValueId>& values) {
    std::vector<int> terms;
    for (const ValueId value : values) {
      if (value != joint && std::ranges::count(inputs, value) == 0) {
        inputs.push_back(value);
        dtypes.push_back(graph.values[value].type.dtype);
      }
      terms.push_back(value == joint
                          ? -1
                          : static_cast<int>(std::ranges::find(inputs, value) - inputs.begin()));
    }
    return terms;
  };
  const std::vector<int> producer_terms = terms_for(producer.inputs);
  std::vector<int> follower_terms = terms_for(follower.inputs);

  Formula formula(dtypes);
  std::ranges::replace(follower_terms, -1, formula.Append(*FormulaIn(producer), producer_terms));
  formula.Append(*FormulaIn(follower), follower_terms);
  if (formula.terms().size() > FormulaLoop::kMaxTerms || inputs.size() > kMaxInputs) return false;

  for (const ValueId input : producer.inputs) --readers[input];
  for (const ValueId input : follower.inputs) --readers[input];
  for (const ValueId input : inputs) ++readers[input];
  follower.inputs = std::move(inputs);
  follower.analysis.cost.cycles += producer.analysis.cost.cycles;
  follower.analysis.parameters = std::move(formula);
  follower.Absorb(producer);
  return true;
}

}  // namespace

void FuseElementwise(TypedGraph& graph) {
  std::vector<int> readers = graph.CountReaders();
  const std::vector<int> producers = graph.FindProducers();
  for (Operation& follower : graph.operations) {
    if (FormulaIn(follower) == nullptr) continue;
    const auto join = [&](ValueId value) {
      if (producers[value] < 0) return false;
      const Operation& producer = graph.operations[producers[value]];
      // A smaller producer would be computed again for each element that it is broadcast to.
      return FormulaIn(producer) != nullptr &&
             readers[value] == std::ranges::count(follower.inputs, value) &&
             Product(graph.values[value].type.shape) ==
                 Product(follower.analysis.outputs[0].shape) &&
             Join(graph, producer, follower, readers);
    };
    for (size_t input = 0; input < follower.inputs.size();) {
      input = join(follower.inputs[input]) ? 0 : input + 1;
    }
  }
  graph.RemoveUnused();
}

}  // namespace sluice
