#include "core/graph/builder.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <span>

#include "core/error/error.h"

namespace sluice {

ValueId GraphBuilder::Find(const std::string& name) {
  const auto [entry, is_new] = ids_.try_emplace(name, static_cast<ValueId>(graph_.values.size()));
  if (is_new) {
    graph_.values.push_back({name});
    producers_.push_back(kUndefined);
  }
  return entry->second;
}

void GraphBuilder::AddInput(TensorSpec spec) {
  const ValueId id = Find(spec.name);
  Require(producers_[id] == kUndefined ||
              (graph_.values[id].constant && std::ranges::count(graph_.inputs, id) == 0),
          "'", spec.name, "' is defined twice");
  producers_[id] = kGiven;
  graph_.inputs.push_back(id);
  graph_.input_specs.push_back(std::move(spec));
}

void GraphBuilder::AddOutput(TensorSpec spec) {
  graph_.outputs.push_back(Find(spec.name));
  graph_.output_specs.push_back(std::move(spec));
}

void GraphBuilder::AddConstant(const std::string& name, Tensor tensor) {
  const ValueId id = Find(name);
  Require(producers_[id] < 0 && !graph_.values[id].constant, "'", name, "' is defined twice");
  producers_[id] = kGiven;
  graph_.values[id].constant = std::move(tensor);
}

void GraphBuilder::AddNode(Node node, const std::vector<std::string>& inputs,
                           const std::vector<std::string>& outputs) {
  if (node.name.empty() && !outputs.empty()) node.name = outputs[0];
  for (const std::string& name : inputs) node.inputs.push_back(name.empty() ? kAbsent : Find(name));
  for (const auto& [name, attribute] : node.attributes) {
    const auto* subgraph = std::get_if<std::shared_ptr<const Graph>>(&attribute);
    if (subgraph == nullptr) continue;
    const Graph& body = **subgraph;
    for (const ValueId captured : std::span(body.inputs).last(body.captures)) {
      node.inputs.push_back(Find(body.values[captured].name));
    }
    node.captures += body.captures;
  }
  for (const std::string& name : outputs) {
    const ValueId id = node.outputs.emplace_back(name.empty() ? kAbsent : Find(name));
    if (id == kAbsent) continue;
    Require(producers_[id] == kUndefined, "'", name, "' is defined twice");
    producers_[id] = static_cast<int>(graph_.nodes.size());
  }
  graph_.nodes.push_back(std::move(node));
}

Graph GraphBuilder::Build() && {
  for (size_t id = 0; id < producers_.size(); ++id) {
    Require(producers_[id] != kUndefined, "the graph uses '", graph_.values[id].name,
            "', which is not an input, a weight or the output of a node");
  }
  SortNodes();
  return std::move(graph_);
}

Graph GraphBuilder::BuildSubgraph() && {
  for (ValueId id = 0; id < std::ssize(producers_); ++id) {
    if (producers_[id] != kUndefined) continue;
    producers_[id] = kGiven;
    graph_.inputs.push_back(id);
    ++graph_.captures;
  }
  return std::move(*this).Build();
}

// Takes the earliest node that is ready, so that a sorted graph keeps its order.
void GraphBuilder::SortNodes() {
  std::vector<Node>& nodes = graph_.nodes;
  std::vector<int> awaited(nodes.size());
  std::vector<std::vector<int>> readers(nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int index = 0; index < std::ssize(nodes); ++index) {
    for (const ValueId input : nodes[index].inputs) {
      if (input == kAbsent || producers_[input] < 0) continue;
      readers[producers_[input]].push_back(index);
      ++awaited[index];
    }
    if (awaited[index] == 0) ready.push(index);
  }

  std::vector<Node> sorted;
  sorted.reserve(nodes.size());
  while (!ready.empty()) {
    const int index = ready.top();
    ready.pop();
    sorted.push_back(std::move(nodes[index]));
    for (const int reader : readers[index]) {
      if (--awaited[reader] == 0) ready.push(reader);
    }
  }
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (awaited[index] > 0)
      Invalid("the graph has a cycle, which ", Describe(nodes[index]), " waits on");
  }
  nodes = std::move(sorted);
}

}  // namespace sluice
