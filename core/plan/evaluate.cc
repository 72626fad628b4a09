#include "core/plan/evaluate.h"

#include "core/elementwise/copy.h"
#include "core/plan/placement.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

Tensor EvaluateView(const Task& task, WeightCache& weights, Team& team) {
  const Tensor& source = task.constant(0);
  if (std::optional<View> view = task.analysis().view(source.layout())) {
    return ViewOf(source, *std::move(view));
  }
  weights.Pin(source, team);
  const Tensor dense = CopyAs(source, source.dtype(), team);
  return ViewOf(dense, task.analysis().view(dense.layout()).value());
}

}  // namespace

std::vector<Tensor> Evaluate(const OpRow& row, const Task& task, WeightCache& weights, Team& team) {
  if (task.analysis().view) return {EvaluateView(task, weights, team)};

  std::vector<Tensor> outputs;
  if (HasNothingToCompute(task.analysis())) {
    for (const TensorType& type : task.analysis().outputs) {
      outputs.push_back(NewTensor(type.dtype, type.shape));
    }
    return outputs;
  }

  std::vector<Layout> layouts(task.inputs());
  for (int i = 0; i < task.inputs(); ++i) {
    if (!task.has(i)) continue;
    weights.Pin(task.constant(i), team);
    layouts[i] = task.constant(i).layout();
  }
  KernelBuilder builder(task, std::move(layouts), std::vector<bool>(task.inputs()), team, weights);
  const Kernel kernel = MakeStockKernel(row, builder);

  std::vector<Tensor> copies;
  std::vector<const void*> sources(task.inputs());
  for (int i = 0; i < task.inputs(); ++i) {
    if (!task.has(i)) continue;
    sources[i] = task.constant(i).data();
    if (SameOffsets(task.constant(i).layout(), builder.input(i))) continue;
    CopyInto(task.constant(i), copies.emplace_back(NewTensor(builder.input(i))), team);
    sources[i] = copies.back().data();
  }
  std::vector<void*> targets;
  for (const Layout& layout : builder.needs().outputs) {
    targets.push_back(outputs.emplace_back(NewTensor(layout)).data());
  }
  const std::shared_ptr<std::byte> scratch = AllocateBytes(builder.needs().scratch_bytes);
  kernel({sources, targets, scratch.get(), team, /*exact=*/true});
  return outputs;
}

}  // namespace sluice
