#include "core/passes/regrouping.h"

#include <algorithm>
#include <numeric>

#include "core/planner/placement.h"

namespace sluice {

Regrouping::Regrouping(TypedGraph& graph, const Environment& environment)
    : graph_(graph),
      environment_(environment),
      outline_(graph, vertices_),
      values_(graph.values.size() + graph.computations.size()),
      holders_(graph.computations.size()) {
  for (ValueId value = 0; value < std::ssize(vertices_); ++value) {
    if (vertices_[value] != kNoVertex) values_[vertices_[value]] = value;
  }
  std::iota(holders_.begin(), holders_.end(), 0);
}

bool Regrouping::IsWhole(Vertex vertex) const {
  return vertex >= 0 && vertex < outline_.computations() && holders_[vertex] == vertex;
}

bool Regrouping::AreSingle(std::span<const Vertex> vertices) const {
  return std::ranges::all_of(vertices, [&](Vertex each) { return IsSingle(each); });
}

Vertex Regrouping::HolderOf(Vertex vertex) const {
  while (vertex != kNoVertex && holders_[vertex] != vertex) vertex = holders_[vertex];
  return vertex;
}

Vertex Regrouping::SoleReader(Vertex vertex) const {
  const Outline::Vertices& readers = outline_.readers(vertex);
  const Vertex first = HolderOf(readers.front());
  const auto is_first = [&](Vertex reader) { return HolderOf(reader) == first; };
  return std::ranges::all_of(readers, is_first) ? first : kNoVertex;
}

Vertex Regrouping::SourceFor(Vertex reader, Operand x) const {
  const Vertex source = vertices_[x.id()];
  if (!IsWhole(source) || SoleReader(source) != reader) return kNoVertex;
  return std::ranges::count((*this)[reader].inputs, x) == 1 ? source : kNoVertex;
}

void Regrouping::Group(const std::vector<Vertex>& members, Computation group) {
  if (AllEmpty(group.parameters.outputs())) return;
  const Vertex last = members.back();
  group.outputs = (*this)[last].outputs;
  group.parts.reserve(members.size());
  for (const Vertex member : members) {
    group.parts.push_back(std::exchange(graph_.computations[member], {}));
    holders_[member] = last;
  }
  CollectOffers(group, environment_);
  graph_.computations[last] = std::move(group);
}

void Regrouping::Finish() && {
  std::erase_if(graph_.computations, [](const Computation& each) { return each.outputs.empty(); });
}

}  // namespace sluice
