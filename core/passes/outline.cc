#include "core/passes/outline.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/ops/elementwise.h"

namespace sluice {
namespace {

std::optional<float> FixedNumber(Operand x) {
  if (!x.value().is_fixed || x.dtype() != DType::kFloat32 || x.size() != 1) return std::nullopt;
  const float number = *x.values().data<float>();
  if (std::isnan(number)) return std::nullopt;  // It would make the outline differ from itself.
  return number;
}

}  // namespace

Outline::Outline(const TypedGraph& graph, std::vector<Vertex>& vertices)
    : computations_(static_cast<int>(graph.computations.size())), facts_(computations_) {
  facts_.reserve(graph.computations.size() + graph.values.size());
  vertices.assign(graph.values.size(), kNoVertex);
  const auto read = [&](const TypedValue& value, Vertex reader) {
    Vertex& vertex = vertices[value.id];
    if (vertex == kNoVertex) {
      vertex = static_cast<Vertex>(facts_.size());
      Facts& facts = facts_.emplace_back();
      facts.dtype = value.type.dtype;
      facts.number = FixedNumber(Operand(&value));
    }
    facts_[vertex].readers.push_back(reader);
    return vertex;
  };
  for (Vertex vertex = 0; vertex < computations_; ++vertex) {
    const Computation& computation = graph.computations[vertex];
    for (const Operand input : computation.inputs) {
      const Vertex source = read(input.value(), vertex);
      facts_[vertex].inputs.push_back(source);
    }
    if (computation.outputs.size() != 1) continue;
    vertices[computation.outputs[0]] = vertex;
    facts_[vertex].op = computation.op;
    facts_[vertex].is_formula = computation.parameters.As<Elementwise>() != nullptr;
    facts_[vertex].dtype = computation.parameters.outputs()[0].dtype;
  }
  for (const ValueId output : graph.outputs) read(graph.values[output], kNoVertex);

  for (Vertex vertex = 0; vertex < computations_; ++vertex) {
    for (const ValueId output : graph.computations[vertex].outputs) {
      if (vertices[output] >= computations_) facts_[vertices[output]].maker = vertex;
    }
  }
}

std::optional<double> Outline::Number(Vertex vertex) const {
  if (vertex == kNoVertex) return std::nullopt;
  return at(vertex).number;
}

std::array<std::pair<Vertex, Vertex>, 2> Outline::EitherWay(Vertex vertex) const {
  const Vertices& both = inputs(vertex);
  return {{{both[0], both[1]}, {both[1], both[0]}}};
}

std::vector<Vertex> Outline::Between(const Vertices& sources, Vertex last) const {
  std::set<Vertex> members;
  for (Vertices pending = {last}; !pending.empty();) {
    const Vertex vertex = pending.back();
    pending.pop_back();
    if (vertex >= computations_ || std::ranges::count(sources, vertex) > 0) continue;
    if (members.insert(vertex).second)
      pending.insert(pending.end(), inputs(vertex).begin(), inputs(vertex).end());
  }
  const auto is_member = [&](Vertex reader) { return members.contains(reader); };
  for (const Vertex member : members) {
    if (member != last && !std::ranges::all_of(readers(member), is_member)) return {};
  }
  return {members.begin(), members.end()};
}

}  // namespace sluice
