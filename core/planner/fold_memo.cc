#include "core/planner/fold_memo.h"

#include "core/weights/weight_store.h"

namespace sluice {

Operand* FoldMemo::Find(const Node& node, const OpDefinition& op,
                        absl::FunctionRef<Known(ValueId)> input_of) {
  if (op.behaviour().random || op.behaviour().any_attributes || node.outputs.size() != 1)
    return nullptr;
  key_.Clear();
  if (!key_.AddKindOf(node)) return nullptr;
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const OpDefinition::InputSpec* spec = op.InputAt(index, node.opset);
    if (node.inputs[index] == kAbsent || spec == nullptr) return nullptr;
    const auto& [dtype, shape, constant] = input_of(node.inputs[index]);
    if (spec->traits.is(kTypeOnly)) {
      key_.AddType(dtype, shape);
      continue;
    }
    if (!constant || !Fingerprint::Takes(*constant)) return nullptr;
    weights_.KeepReadable(*constant);
    key_.AddValues(*constant);
  }
  return &results_[key_.bytes()];
}

}  // namespace sluice
