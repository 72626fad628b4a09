// A node as its definition's functions see it: attributes, with their defaults, and operands whose
// types and shapes are known.

#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "core/ops/operand.h"

namespace sluice {

class OpDefinition;

// The body of an If, Loop or Scan.
struct Subgraph {
  std::string_view attribute;
  const Graph* graph = nullptr;
  int first_capture = 0;  // Among the node's inputs.
};

class TypedNode {
 public:
  // `node` has passed the definition's Check(). `inputs` are as the node lists them, null where
  // one is left out; code that reads attributes alone gives none.
  TypedNode(const OpDefinition& definition, const Node& node,
            std::span<const TypedValue* const> inputs = {}, GraphWriter* writer = nullptr);

  const std::string& op() const { return node_->op; }
  int opset() const { return node_->opset; }
  const Attributes& attributes() const { return node_->attributes; }

  // In the order of the definition's inputs, whichever of them this opset has.
  const Operands& operands() const { return operands_; }

  int outputs() const { return static_cast<int>(node_->outputs.size()); }
  bool Wants(std::string_view output) const;

  // For an expansion.
  Operand Constant(Tensor tensor) const;

  // Whether the node itself gives the attribute.
  bool Has(std::string_view attribute) const;

  // The node's value, or else the default of its opset. Throws if there is neither.
  template <class T>
  const T& Get(std::string_view attribute) const {
    return std::get<T>(ValueOf(attribute));
  }

  // For an attribute with no fixed default, or that only some opsets have.
  template <class T>
  T GetOr(std::string_view attribute, const T& fallback) const {
    const Attribute* found = Find(attribute);
    return found != nullptr ? std::get<T>(*found) : fallback;
  }

  int64_t Int(std::string_view attribute) const { return Get<int64_t>(attribute); }
  float Float(std::string_view attribute) const { return Get<float>(attribute); }

  // False in an opset that lacks it.
  bool Flag(std::string_view attribute) const { return GetOr<int64_t>(attribute, 0) != 0; }

  // The attribute "axis", counted from the front of `x`.
  int64_t Axis(Operand x) const { return NormalizeAxis(Int("axis"), x.rank()); }

  // Many lists moved from an attribute to an input at some opset. Empty if there is neither.
  Ints IntsOf(Operand input, std::string_view attribute) const;

  // An attribute that holds one of ONNX's numbers for element types, with 0 for none.
  DType Type(std::string_view attribute, DType fallback, DTypeSet allowed = kAllTypes) const;

  // The index of the attribute's text in `choices`. An empty text is the default, and an opset
  // that lacks the attribute gives 0.
  int Choice(std::string_view attribute, std::initializer_list<std::string_view> choices) const;

  Subgraph Body(std::string_view attribute) const;

  // What the definition's Prepare() gave, which must be a T. A kernel may keep it.
  template <class T>
  std::shared_ptr<const T> Prepared() const {
    return std::static_pointer_cast<const T>(node_->prepared);
  }

 private:
  const Attribute* FindGiven(std::string_view attribute) const;
  const Attribute* Find(std::string_view attribute) const;
  const Attribute& ValueOf(std::string_view attribute) const;

  const OpDefinition* definition_;
  const Node* node_;
  GraphWriter* writer_;
  Operands operands_;
};

}  // namespace sluice
