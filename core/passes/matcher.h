// What the fusing passes ask of a graph, and how they put one operation in the place of several.

#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/plan/typed_graph.h"

namespace sluice {

// Counts readers once. The operations that a replacement leaves unread stay until RemoveUnused().
class Matcher {
 public:
  explicit Matcher(TypedGraph& graph)
      : graph_(graph), producers_(graph.FindProducers()), readers_(graph.CountReaders()) {}

  const TensorType& type(ValueId value) const { return graph_.values[value].type; }
  const Shape& shape(ValueId value) const { return type(value).shape; }
  bool IsConstant(ValueId value) const { return graph_.values[value].constant.has_value(); }

  // The operation that computes the value, if it is an `op`. These two give null otherwise.
  const Operation* Producer(ValueId value, std::string_view op) const;

  // The same, provided that only one operand reads the value. An empty `op` matches any.
  const Operation* SoleProducer(ValueId value, std::string_view op = "") const;

  // The number in a constant of one element.
  std::optional<double> Number(ValueId value) const;

  // Makes `last` the given row of `inputs`. It takes the names of all that lies between.
  void Replace(Operation& last, const OpRow& row, std::vector<ValueId> inputs, Analysis analysis);

  // The same, with the analysis that the row's rule gives.
  void Replace(Operation& last, const OpRow& row, std::vector<ValueId> inputs,
               Attributes attributes);

 private:
  TypedGraph& graph_;
  std::vector<int> producers_;
  std::vector<int> readers_;
};

// For an operation of two inputs whose order does not matter.
inline std::array<std::pair<ValueId, ValueId>, 2> EitherWay(const Operation& operation) {
  return {{{operation.inputs[0], operation.inputs[1]}, {operation.inputs[1], operation.inputs[0]}}};
}

}  // namespace sluice
