// Gathers the computations of one typed graph into groups. A group keeps its parts, so it is only
// an offer to the planner.

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/passes/outline.h"

namespace sluice {

// A group takes the vertex of its last member.
class Regrouping {
 public:
  Regrouping(TypedGraph& graph, const Environment& environment);

  const Outline& outline() const { return outline_; }

  // The result of a computation, or any other value.
  Operand value(Vertex vertex) const { return Operand(&graph_.values[values_[vertex]]); }

  // Takes a vertex that IsWhole().
  const Computation& operator[](Vertex vertex) const { return graph_.computations[vertex]; }

  // It is a computation or a group, and no part of another.
  bool IsWhole(Vertex vertex) const;

  // It is whole, and no group.
  bool IsSingle(Vertex vertex) const { return IsWhole(vertex) && (*this)[vertex].parts.empty(); }
  bool AreSingle(std::span<const Vertex> vertices) const;

  // The outermost group that it is a part of, or else itself.
  Vertex HolderOf(Vertex vertex) const;

  // Null unless it is whole and has such parameters.
  template <class T>
  const T* As(Vertex vertex) const {
    return IsWhole(vertex) ? (*this)[vertex].parameters.As<T>() : nullptr;
  }

  // The one computation or group that reads the vertex, or kNoVertex.
  Vertex SoleReader(Vertex vertex) const;

  // What computes `x`, if `reader` alone reads it; or kNoVertex.
  Vertex SourceFor(Vertex reader, Operand x) const;

  // `members` are whole and in order. `group` has all but its outputs and parts.
  void Group(const std::vector<Vertex>& members, Computation group);

  void Finish() &&;

 private:
  TypedGraph& graph_;
  const Environment& environment_;
  std::vector<Vertex> vertices_;  // By value.
  Outline outline_;
  std::vector<ValueId> values_;  // By vertex.
  std::vector<Vertex> holders_;  // The group that each is a part of, or itself.
};

// A place where a pattern matched. It is called for each set of shapes, and forms its group if
// those allow.
using Match = std::function<void(Regrouping&)>;

}  // namespace sluice
