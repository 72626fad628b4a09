// A value as op definitions and kernels see it: its type and shape are known, and for a constant
// its elements too. Whatever is wrong with one throws an Error that calls it by its name.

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

class GraphWriter;
class WeightStore;

using Ints = std::vector<int64_t>;

struct TensorType {
  DType dtype = DType::kFloat32;
  Shape shape;
};

struct TypedValue {
  TensorType type;
  std::optional<Tensor> constant;  // Its elements may be given back: read them through `weights`.
  bool is_fixed = false;           // A constant of the model's own, which no shape changes.
  ValueId id = kAbsent;
  GraphWriter* writer = nullptr;
  WeightStore* weights = nullptr;
};

// Points into a graph that lasts only while a plan is made, so no kernel may keep one.
class Operand {
 public:
  Operand() = default;  // One that is left out.
  explicit Operand(const TypedValue* value, std::string_view name = "")
      : value_(value), name_(name) {}

  explicit operator bool() const { return value_ != nullptr; }
  bool operator==(const Operand& other) const { return value_ == other.value_; }

  const TypedValue& value() const { return value_ != nullptr ? *value_ : RefuseMissing(); }
  ValueId id() const { return value_ != nullptr ? value_->id : kAbsent; }
  const TensorType& type() const { return value().type; }
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int64_t rank() const { return std::ssize(shape()); }
  int64_t size() const { return Product(shape()); }
  int64_t bytes() const { return size() * SizeOf(dtype()); }
  bool is_constant() const { return value().constant.has_value(); }

  void RequireType(DTypeSet allowed) const;
  void RequireTypeOf(Operand other) const { RequireType({other.dtype()}); }
  void RequireRank(int64_t least, int64_t most) const;
  void RequireRank(int64_t rank) const { RequireRank(rank, rank); }
  void RequireShape(const Shape& expected) const;
  void RequireBroadcastsTo(const Shape& target) const;

  // The elements of a constant. An input that is declared kReadsValues always is one. Reading a
  // weight so keeps its memory from ever being given back.
  const Tensor& values() const;
  Ints ints() const;
  int64_t integer() const;
  std::vector<double> numbers() const;
  double number() const;

 private:
  [[noreturn]] const TypedValue& RefuseMissing() const;
  void RequireOneElement() const;

  const TypedValue* value_ = nullptr;
  std::string_view name_;
};

using Operands = std::vector<Operand>;

}  // namespace sluice
