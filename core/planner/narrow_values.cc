#include "core/planner/narrow_values.h"

#include <algorithm>
#include <ranges>

#include "core/ops/restride.h"

namespace sluice {
namespace {

// A later one outranks an earlier one.
enum class Use : uint8_t { kEitherWay, kRounded, kWhole };

}  // namespace

std::vector<bool> FindNarrowValues(const TypedGraph& graph, std::span<const Choice> choices) {
  std::vector<Use> uses(graph.values.size(), Use::kEitherWay);
  const auto note = [&](ValueId value, Use use) { uses[value] = std::max(uses[value], use); };
  for (const ValueId output : graph.outputs) note(output, Use::kWhole);
  for (const Choice& choice : std::views::reverse(choices)) {
    const Computation& reader = *choice.computation;
    if (const auto* view = reader.parameters.As<Restride>()) {
      note(view->source.id(), uses[reader.outputs[0]]);
    } else if (choice.best != nullptr && choice.best->estimate.reads_narrow) {
      note(reader.inputs[0].id(), Use::kRounded);
    } else {
      for (const Operand input : reader.inputs) note(input.id(), Use::kWhole);
    }
  }
  std::vector<bool> narrow(uses.size());
  for (const TypedValue& value : graph.values)
    narrow[value.id] = uses[value.id] == Use::kRounded && value.type.dtype == DType::kFloat32;
  return narrow;
}

}  // namespace sluice
