#include "core/executor/executor.h"

#include <atomic>

#include "core/executor/twins.h"
#include "core/passes/loading.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kBytesPerNode = 1024;
constexpr int64_t kBytesPerValue = 256;

std::atomic<uint64_t> stages_made = 0;

// Makes the constants that a body captures its own, so that it packs them once and not in each
// call.
Graph WithCapturedConstants(Graph body, const Graph& outer, std::span<const ValueId> captured) {
  const std::vector<ValueId> captures(body.inputs.end() - body.captures, body.inputs.end());
  body.inputs.resize(body.inputs.size() - captures.size());
  for (size_t i = 0; i < captures.size(); ++i) {
    body.values[captures[i]].constant = outer.values[captured[i]].constant;
    if (body.values[captures[i]].constant) {
      --body.captures;
    } else {
      body.inputs.push_back(captures[i]);
    }
  }
  return body;
}

}  // namespace

Executor::Executor(Graph graph, const Setup& setup, Team& team, GraphRole role)
    : graph_(std::move(graph)), role_(role), environment_(setup.environment), cache_(setup.cache) {
  for (const ValueId input : graph_.inputs) graph_.values[input].constant.reset();
  PrepareBodies(graph_, *environment_.ops);
  RemoveUnused(graph_);
  if (environment_.fuse) {
    KeepWeightsInBlocks(graph_, environment_);
    FoldConstants(graph_, environment_, team, /*spares_widening=*/true);
    BypassSequences(graph_);
    RecognizeSoftmax(graph_, *environment_.ops);
    KeepQuantized(graph_, environment_);
    KeepWeightsCompact(graph_, environment_);
  }
  FoldConstants(graph_, environment_, team);
  if (environment_.fuse) FoldBatchNorm(graph_, environment_, team);
  if (setup.lasts && !environment_.runs_once) AdoptWeights(graph_, environment_.weights);

  stages_ = FindStages(graph_, role, environment_);
  FindTwins(stages_, graph_, environment_.weights);
  first_stage_id_ = stages_made.fetch_add(stages_.size());
  fusers_ = std::vector<Fuser>(stages_.size());
  FindLifetimes();
  FindExtendedInputs();
  for (const Node& node : graph_.nodes) AddSubgraphs(node, setup, team);
}

void Executor::FindLifetimes() {
  std::vector<bool> delivered(graph_.outputs.size());
  for (const Stage& stage : stages_) {
    for (const int output : stage.delivers) {
      if (output != Stage::kPassedOn) delivered[output] = true;
    }
  }
  std::vector<bool> read_later(graph_.values.size());
  for (int output = 0; output < std::ssize(delivered); ++output) {
    if (delivered[output]) continue;
    forwarded_.push_back(output);
    read_later[graph_.outputs[output]] = true;
  }
  freed_after_.resize(stages_.size());
  for (size_t index = stages_.size(); index-- > 0;) {
    for (const ValueId input : stages_[index].inputs) {
      if (!read_later[input]) freed_after_[index].push_back(input);
      read_later[input] = true;
    }
  }
}

void Executor::FindExtendedInputs() {
  std::vector<int> readers(graph_.values.size());
  std::vector<ValueId> extends(graph_.values.size(), kAbsent);
  for (const ValueId output : graph_.outputs) ++readers[output];
  for (const Node& node : graph_.nodes) {
    const OpDefinition& op = environment_.ops->DefinitionOf(node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const OpDefinition::InputSpec* spec = op.InputAt(i, node.opset);
      if (node.inputs[i] != kAbsent && (spec == nullptr || !spec->traits.is(kTypeOnly)))
        ++readers[node.inputs[i]];
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] != kAbsent) extends[node.outputs[i]] = op.ExtendedBy(node, i);
    }
  }
  for (const ValueId output : graph_.outputs) {
    const ValueId input = extends[output];
    extended_.push_back(input != kAbsent && readers[input] == 1 ? input : kAbsent);
  }
}

void Executor::AddSubgraphs(const Node& node, const Setup& setup, Team& team) {
  std::span captured = std::span(node.inputs).last(node.captures);
  for (const auto& [name, attribute] : node.attributes) {
    const auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute);
    if (body == nullptr) continue;
    subgraphs_[{&node, body->get()}] =
        std::make_unique<Executor>(WithCapturedConstants(**body, graph_, captured), setup, team,
                                   node.op == "If" ? GraphRole::kBranch : GraphRole::kLoopBody);
    captured = captured.subspan((*body)->captures);
  }
}

int64_t Executor::own_bytes() const {
  int64_t bytes = std::ssize(graph_.nodes) * kBytesPerNode;
  for (const Value& value : graph_.values) {
    bytes += kBytesPerValue;
    if (value.constant && !environment_.weights.Owns(*value.constant))
      bytes += SpannedBytes(*value.constant);
  }
  for (const auto& [place, subgraph] : subgraphs_) bytes += subgraph->own_bytes();
  return bytes;
}

int64_t Executor::pattern_searches() const {
  int64_t searches = 0;
  for (const Fuser& fuser : fusers_) searches += fuser.searches();
  return searches;
}

}  // namespace sluice
