#include "core/planner/evaluate.h"

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/ops/restride.h"
#include "core/planner/making.h"
#include "core/planner/not_null.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

Tensor EvaluateView(const Restride& op, Team& team) {
  const Tensor& source = op.source.value().constant.value();
  if (std::optional<View> view = op.view(source.layout())) return ViewOf(source, *std::move(view));
  const Tensor dense = CopyAs(op.source.values(), source.dtype(), team);
  return ViewOf(dense, op.view(dense.layout()).value());
}

Tensor LaidOutAs(const Tensor& tensor, const Layout& layout, Team& team) {
  if (tensor.dtype() == layout.dtype && SameOffsets(tensor.layout(), layout)) return tensor;
  Tensor copy = NewTensor(layout);
  CopyInto(tensor, copy, team);
  return copy;
}

// One run repays no other back end's preparations, nor any of the weights.
Made MakePlainest(const Computation& computation, const Environment& environment, Team& team) {
  std::vector<const Offer*> ranked = Rank(computation, environment, team);
  std::ranges::stable_partition(ranked, [&](const Offer* offer) {
    return offer->accepts() && offer->contender == &environment.contenders.front() &&
           !offer->candidate->traits.needs_reuse;
  });
  const auto locate = [](const TypedValue& value) {
    return KernelBuilder::Location{value.constant.value().layout()};
  };
  return MakeKernel(computation, std::move(ranked), {locate}, environment, team);
}

}  // namespace

std::vector<Tensor> Evaluate(const Computation& computation, const Environment& environment,
                             Team& team) {
  if (const auto* op = computation.parameters.As<Restride>()) return {EvaluateView(*op, team)};
  const Outputs& types = computation.parameters.outputs();
  std::vector<Tensor> outputs;
  if (AllEmpty(types)) {
    for (const TensorType& type : types) outputs.push_back(NewTensor(type.dtype, type.shape));
    return outputs;
  }

  const Made made = MakePlainest(computation, environment, team);
  if (made.failure) std::rethrow_exception(made.failure);
  std::vector<Tensor> inputs;
  std::vector<const void*> sources;
  for (const auto& input : made.needs.inputs) {
    inputs.push_back(LaidOutAs(Operand(input.value).values(), input.layout, team));
    sources.push_back(NotNull(inputs.back().data<std::byte>()));
  }
  std::vector<void*> targets;
  for (const Layout& layout : made.needs.outputs)
    targets.push_back(outputs.emplace_back(NewTensor(layout)).data());
  const std::shared_ptr<std::byte> scratch = AllocateBytes(made.needs.scratch_bytes);
  TextPool texts;
  made.kernel({sources, targets, scratch.get(), team, /*exact=*/true, &texts});

  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].dtype() != types[i].dtype) outputs[i] = CopyAs(outputs[i], types[i].dtype, team);
    outputs[i] = Owned(std::move(outputs[i]));
  }
  return outputs;
}

}  // namespace sluice
