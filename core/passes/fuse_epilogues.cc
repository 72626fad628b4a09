#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/elementwise/formula.h"
#include "core/passes/passes.h"

namespace sluice {
namespace {

void Set(Operation& operation, size_t input, ValueId value) {
  operation.inputs.resize(std::max(operation.inputs.size(), input + 1), kAbsent);
  operation.inputs[input] = value;
}

bool VariesOnlyAlong(const Shape& operand, const Shape& result, int64_t axis) {
  const int64_t own_axis = axis - (std::ssize(result) - std::ssize(operand));
  return own_axis >= 0 && operand[own_axis] == result[axis] && Product(operand) == result[axis];
}

bool TakeAddend(Operation& producer, const Epilogue& epilogue, const Shape& addend, ValueId value) {
  if (producer.Has(Epilogue::kResidual)) return false;
  const Shape& result = producer.analysis.outputs[0].shape;
  if (!producer.Has(Epilogue::kBias) && VariesOnlyAlong(addend, result, epilogue.bias_axis)) {
    Set(producer, Epilogue::kBias, value);
    return true;
  }
  if (addend == result) Set(producer, Epilogue::kResidual, value);
  return addend == result;
}

std::optional<Clamp> ClampOf(const TypedGraph& graph, const Operation& clip) {
  std::vector<float> bounds;
  for (const ValueId input : std::span(clip.inputs).subspan(1)) {
    const std::optional<Tensor>& bound = graph.values[input].constant;
    if (!bound || bound->size() != 1) return std::nullopt;
    bounds.push_back(ValuesAs<float>(*bound)[0]);
  }
  if (bounds[0] <= bounds[1]) return Clamp{bounds[0], bounds[1]};
  return std::nullopt;
}

// `operand` is the place among the follower's inputs where it reads the producer.
bool Take(const TypedGraph& graph, Operation& producer, const Operation& follower,
          std::string_view function, size_t operand) {
  std::optional<Epilogue>& epilogue = producer.analysis.epilogue;
  if (!epilogue || epilogue->clamp ||
      follower.analysis.outputs[0].shape != producer.analysis.outputs[0].shape) {
    return false;
  }
  if (function == "Add") {
    const ValueId addend = follower.inputs[1 - operand];
    return TakeAddend(producer, *epilogue, graph.values[addend].type.shape, addend);
  }
  if (function == "Relu") epilogue->clamp = Clamp{.low = 0};
  if (function == "Clip" && operand == 0) epilogue->clamp = ClampOf(graph, follower);
  return epilogue->clamp.has_value();
}

}  // namespace

void FuseEpilogues(TypedGraph& graph) {
  const std::vector<int> readers = graph.CountReaders();
  const std::vector<int> producers = graph.FindProducers();
  for (Operation& follower : graph.operations) {
    const auto* formula = std::any_cast<Formula>(&follower.analysis.parameters);
    for (size_t operand = 0; formula != nullptr && operand < follower.inputs.size(); ++operand) {
      const ValueId value = follower.inputs[operand];
      if (producers[value] < 0 || readers[value] != 1) continue;
      Operation& producer = graph.operations[producers[value]];
      if (!Take(graph, producer, follower, formula->sole_function(), operand)) continue;

      // The producer moves to the follower's place, by when a residual has been computed.
      producer.Absorb(follower);
      producer.outputs = follower.outputs;
      follower = std::exchange(producer, {});
      break;
    }
  }
  graph.RemoveUnused();
}

}  // namespace sluice
