// A node as its shape rule sees it: attributes, and inputs whose types and shapes are known.
// Asking for something that the node lacks throws an Error that names it.

#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/error/error.h"
#include "core/graph/graph.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/layout.h"

namespace sluice {

struct TensorType {
  DType dtype = DType::kFloat32;
  Shape shape;
};

struct Operand {
  TensorType type;
  std::optional<Tensor> constant;  // Its value, if that is known before the run.
};

using Ints = std::vector<int64_t>;

class Op {
 public:
  // A null operand is one left out.
  Op(const Node& node, std::vector<const Operand*> operands)
      : node_(&node), operands_(std::move(operands)) {}

  const Node& node() const { return *node_; }
  const std::string& name() const { return node_->op; }
  int opset() const { return node_->opset; }
  int inputs() const { return static_cast<int>(operands_.size()) - node_->captures; }
  int outputs() const { return static_cast<int>(node_->outputs.size()); }
  bool has(int input) const { return input < inputs() && operands_[input] != nullptr; }
  bool wants(int output) const { return output < outputs() && node_->outputs[output] != kAbsent; }

  const Operand& operand(int input) const;
  const TensorType& type(int input) const { return operand(input).type; }
  DType dtype(int input) const { return type(input).dtype; }
  const Shape& shape(int input) const { return type(input).shape; }
  int64_t rank(int input) const { return std::ssize(shape(input)); }
  int64_t size(int input) const { return Product(shape(input)); }

  void RequireType(int input, DTypeSet allowed) const;
  void RequireRank(int input, int64_t least, int64_t most) const;
  void RequireRank(int input, int64_t rank) const { RequireRank(input, rank, rank); }
  void RequireShape(int input, const Shape& shape) const;

  // The values of an input, which the op's row must list among its `value_inputs`.
  const Tensor& constant(int input) const;
  Ints IntsOf(int input) const;
  int64_t IntOf(int input) const;
  std::vector<double> NumbersOf(int input) const;
  double NumberOf(int input) const;

  // Many lists moved from an attribute to an input at some opset. Empty if there is neither.
  Ints IntsOf(int input, std::string_view attribute) const;

  bool Has(std::string_view attribute) const { return Find(attribute) != nullptr; }

  template <class T>
  const T& Get(std::string_view attribute) const {
    const Attribute* found = Find(attribute);
    Require(found != nullptr, "the attribute '", attribute, "' is missing");
    Require(std::holds_alternative<T>(*found), "the attribute '", attribute,
            "' has the wrong type");
    return std::get<T>(*found);
  }

  template <class T>
  T Get(std::string_view attribute, const T& fallback) const {
    return Has(attribute) ? Get<T>(attribute) : fallback;
  }

  int64_t Int(std::string_view attribute, int64_t fallback) const {
    return Get(attribute, fallback);
  }
  float Float(std::string_view attribute, float fallback) const { return Get(attribute, fallback); }
  bool Flag(std::string_view attribute, bool fallback = false) const {
    return Int(attribute, fallback ? 1 : 0) != 0;
  }

  // The "axis" attribute, counted from the front of input 0.
  int64_t Axis(int64_t fallback) const { return NormalizeAxis(Int("axis", fallback), rank(0)); }

  // An attribute that holds one of ONNX's numbers for element types.
  DType Type(std::string_view attribute, DType fallback) const;

  // The index of the attribute's text in `choices`, whose first is the default.
  int Choice(std::string_view attribute, std::initializer_list<std::string_view> choices) const;

  // The first of the inputs that the graph in this attribute captures.
  int FirstCapture(std::string_view attribute) const;

 private:
  const Attribute* Find(std::string_view attribute) const;

  const Node* node_;
  std::vector<const Operand*> operands_;
};

}  // namespace sluice
