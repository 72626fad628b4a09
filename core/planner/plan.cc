#include "core/planner/plan.h"

#include <algorithm>
#include <mutex>

#include "core/error/error.h"
#include "core/planner/not_null.h"
#include "core/tensor/boxed.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"
#include "core/threading/checkpoint.h"

namespace sluice {
namespace {

class Execution {
 public:
  Execution(const Plan& plan, const RunContext& context)
      : plan_(plan), context_(context), observed_(context.observer ? plan.steps.size() : 0) {}

  void RunWaves(bool exact) {
    for (const Plan::Wave& wave : plan_.waves) {
      const int64_t branches = std::ssize(wave.bounds) - 1;
      if (branches == 1) {
        RunSteps(wave.bounds[0], wave.bounds[1], context_.team, exact);
        continue;
      }
      OrThrow(Checkpoint());
      context_.team.ForEach(branches, plan_.branches_at_once, [&](int64_t branch, int) {
        SerialTeam alone;
        RunSteps(wave.bounds[branch], wave.bounds[branch + 1], alone, exact);
      });
    }
  }

 private:
  void RunSteps(size_t begin, size_t end, Team& team, bool exact) {
    for (size_t index = begin; index < end; ++index) {
      OrThrow(&team == &context_.team ? Checkpoint() : context_.limits.Check());
      const Plan::Step& step = plan_.steps[index];
      void* const* operands = &context_.workspace.operands[step.first_operand];
      const Call call = {{operands, step.inputs},
                         {operands + step.inputs, step.outputs},
                         static_cast<std::byte*>(operands[step.inputs + step.outputs]),
                         team,
                         exact,
                         &texts_};
      InContext(
          [&] {
            return absl::StrCat("node '", step.origin != nullptr ? step.origin->name : "", "' (",
                                step.op, ")");
          },
          [&] { context_.observer ? RunObserved(index, call) : step.kernel(call); });
    }
  }

  void RunObserved(size_t index, const Call& call) {
    const auto start = std::chrono::steady_clock::now();
    plan_.steps[index].kernel(call);
    const auto end = std::chrono::steady_clock::now();

    const Plan::Explanation& step = plan_.explanations[index];
    std::vector<Tensor> outputs;
    outputs.reserve(step.outputs.size());
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      outputs.push_back(Borrow(step.outputs[i], call.outputs[i]));
    }
    const std::scoped_lock lock(observer_mutex_);
    if (observed_[index]) return;  // An exact run repeats the steps before the one that asked.
    observed_[index] = true;
    context_.observer({step.report, start, end, outputs});
  }

  const Plan& plan_;
  const RunContext& context_;
  std::mutex observer_mutex_;
  std::vector<bool> observed_;
  TextPool texts_;
};

}  // namespace

std::vector<Tensor> Plan::Run(std::span<const Tensor* const> inputs,
                              std::span<const Destination> destinations,
                              const RunContext& context) const {
  Workspace& workspace = context.workspace;
  if (workspace.arena_bytes < arena_bytes) {
    workspace = {};  // Free the old arena first.
    workspace.arena = AllocateBytes(arena_bytes);
    workspace.arena_bytes = arena_bytes;
  }
  std::vector<Tensor> results;
  results.reserve(outputs.size());
  std::vector<std::byte*>& bases = workspace.bases;
  bases.assign({nullptr, workspace.arena.get()});
  for (const Tensor* input : inputs) bases.push_back(input->data<std::byte>());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor* buffer = destinations.empty() ? nullptr : destinations[i].buffer;
    results.push_back(buffer != nullptr ? *buffer : NewTensor(outputs[i]));
    bases.push_back(results.back().data<std::byte>());
  }
  for (const Tensor& constant : constants) bases.push_back(constant.data<std::byte>());
  std::ranges::transform(bases, bases.begin(), NotNull);
  workspace.operands.resize(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    workspace.operands[i] = bases[operands[i].base] + operands[i].offset;
  }

  Execution execution(*this, context);
  try {
    execution.RunWaves(/*exact=*/false);
  } catch (const NeedsExactRun&) {
    execution.RunWaves(/*exact=*/true);  // No step writes to an input, so this is safe.
  }
  for (Tensor& result : results) {
    if (kBoxed.contains(result.dtype())) result = Owned(result);
  }
  return results;
}

}  // namespace sluice
