// A typed graph without its shapes: all that a pattern may look at. Graphs for different shapes
// nearly always have equal outlines, so what is found in one serves them all.

#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/planner/typed_graph.h"

namespace sluice {

// Names a computation and its one result. They are numbered as in the graph, and the other values
// follow: inputs, constants, and the results of computations that have several.
using Vertex = int;
inline constexpr Vertex kNoVertex = -1;

class Outline {
 public:
  using Vertices = absl::InlinedVector<Vertex, 4>;

  // Sets `vertices` to the vertex of each value that the graph uses.
  Outline(const TypedGraph& graph, std::vector<Vertex>& vertices);

  bool operator==(const Outline&) const = default;

  int computations() const { return computations_; }

  // These four take kNoVertex too.
  bool Is(Vertex vertex, std::string_view op) const { return vertex >= 0 && at(vertex).op == op; }
  bool IsFormula(Vertex vertex) const { return vertex >= 0 && at(vertex).is_formula; }
  bool IsReadOnce(Vertex vertex) const { return vertex >= 0 && readers(vertex).size() == 1; }
  std::optional<double> Number(Vertex vertex) const;  // In a fixed float32 of one element.

  DType dtype(Vertex vertex) const { return at(vertex).dtype; }
  const Vertices& inputs(Vertex vertex) const { return at(vertex).inputs; }

  // The computation of whose several results it is one, or kNoVertex.
  Vertex MakerOf(Vertex vertex) const { return at(vertex).maker; }

  // Once for each operand, and kNoVertex for an output of the graph.
  const Vertices& readers(Vertex vertex) const { return at(vertex).readers; }

  // The two inputs of a computation for which their order does not matter.
  std::array<std::pair<Vertex, Vertex>, 2> EitherWay(Vertex vertex) const;

  // The computations from `sources` up to `last`, in order. Empty if another reads any but `last`.
  std::vector<Vertex> Between(const Vertices& sources, Vertex last) const;

 private:
  struct Facts {
    std::string_view op;
    bool is_formula = false;
    DType dtype = DType::kFloat32;
    std::optional<float> number;
    Vertex maker = kNoVertex;
    Vertices inputs;
    Vertices readers;

    bool operator==(const Facts&) const = default;
  };

  const Facts& at(Vertex vertex) const { return facts_[vertex]; }

  int computations_;
  std::vector<Facts> facts_;
};

}  // namespace sluice
