// Reads the lists in which this domain keeps its models.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/ops/definition.h"
#include "core/ops/ml/scoring.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice::ml {

// Empty if the node lacks it.
template <class T>
std::span<const T> ListOf(const TypedNode& node, std::string_view name) {
  if (!node.Has(name)) return {};
  return node.Get<std::vector<T>>(name);
}

inline void RequireLength(std::string_view name, size_t length, size_t expected) {
  Require(length == expected, "the attribute '", name, "' has ", length, " values: expected ",
          expected);
}

template <class T>
std::span<const T> ListOf(const TypedNode& node, std::string_view name, size_t length) {
  const std::span<const T> list = ListOf<T>(node, name);
  RequireLength(name, list.size(), length);
  return list;
}

// A list or a tensor, as a tensor. One with no elements if the node lacks it.
inline Tensor TableOf(const TypedNode& node, std::string_view name) {
  const auto& attributes = node.attributes();
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  if (found == attributes.end()) return {};
  const Attribute& value = found->second;
  if (const auto* ints = std::get_if<Ints>(&value)) return VectorOf(*ints);
  if (const auto* floats = std::get_if<std::vector<float>>(&value)) return VectorOf(*floats);
  if (const auto* strings = std::get_if<std::vector<std::string>>(&value))
    return NewStrings({std::ssize(*strings)}, *strings);
  return std::get<Tensor>(value);
}

// Of several attributes that spell one table in different types, the one that has elements.
inline Tensor OneTableOf(const TypedNode& node, std::initializer_list<std::string_view> names) {
  std::vector<Tensor> given;
  for (const std::string_view name : names) {
    if (Tensor table = TableOf(node, name); table.size() > 0) given.push_back(std::move(table));
  }
  Require(given.size() == 1, "it has values in ", given.size(), " of the attributes ",
          absl::StrJoin(names, ", "), ": expected one");
  return given[0];
}

inline DType TypeOfLabels(const TypedNode& node) {
  return ListOf<std::string>(node, "classlabels_strings").empty() ? DType::kInt64 : DType::kString;
}

inline Transform TransformOf(const TypedNode& node) {
  return static_cast<Transform>(
      node.Choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

inline OpDefinition& WithAttributes(OpDefinition& op, AttributeKind kind,
                                    std::initializer_list<std::string_view> names,
                                    Traits traits = {}) {
  for (const std::string_view name : names) op.Attribute(name, kind, traits);
  return op;
}

// The operands and attributes that all classifiers have.
inline OpDefinition& Classifier(OpDefinition& op, DTypeSet types, std::string_view integer_labels) {
  return op.Input("X", types)
      .Output("Y", TypeSource{.of_attributes = TypeOfLabels})
      .Output("Z", DType::kFloat32)
      .Attribute(integer_labels, AttributeKind::kInts)
      .Attribute("classlabels_strings", AttributeKind::kStrings)
      .Attribute("post_transform", "NONE");
}

// A vector of features is one row.
inline int64_t RowsOf(Operand features) {
  features.RequireRank(1, 2);
  return features.rank() == 1 ? 1 : features.shape()[0];
}

}  // namespace sluice::ml
