#include "core/registry/op.h"

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/graph/onnx_types.h"

namespace sluice {

const Operand& Op::operand(int input) const {
  Require(input < std::ssize(operands_) && operands_[input] != nullptr, "input ", input,
          " is missing");
  return *operands_[input];
}

void Op::RequireType(int input, DTypeSet allowed) const {
  Require(allowed.contains(dtype(input)), "input ", input, " is ", dtype(input), ": expected ",
          allowed);
}

void Op::RequireRank(int input, int64_t least, int64_t most) const {
  if (rank(input) >= least && rank(input) <= most) return;
  Invalid("input ", input, " has the shape ", Dims{shape(input)}, ": expected rank ", least,
          most == least      ? ""
          : most >= kMaxRank ? " or more"
                             : absl::StrCat(" to ", most));
}

void Op::RequireShape(int input, const Shape& expected) const {
  Require(shape(input) == expected, "input ", input, " has the shape ", Dims{shape(input)},
          ": expected ", Dims{expected});
}

const Tensor& Op::constant(int input) const {
  const std::optional<Tensor>& value = operand(input).constant;
  if (!value) Unsupported("input ", input, " of ", name(), " is not known before the node runs");
  return *value;
}

Ints Op::IntsOf(int input) const {
  RequireType(input, kIntegers | kBools);
  return ValuesAs<int64_t>(constant(input));
}

int64_t Op::IntOf(int input) const {
  Require(size(input) == 1, "input ", input, " has ", size(input), " elements: expected 1");
  return IntsOf(input)[0];
}

std::vector<double> Op::NumbersOf(int input) const { return ValuesAs<double>(constant(input)); }

double Op::NumberOf(int input) const {
  Require(size(input) == 1, "input ", input, " has ", size(input), " elements: expected 1");
  return NumbersOf(input)[0];
}

Ints Op::IntsOf(int input, std::string_view attribute) const {
  return has(input) ? IntsOf(input) : Get(attribute, Ints());
}

DType Op::Type(std::string_view attribute, DType fallback) const {
  const int64_t code = Int(attribute, 0);
  if (code == 0) return fallback;
  const std::optional<DType> dtype = DTypeFromOnnx(code);
  if (!dtype) Unsupported("element type ", OnnxTypeName(code));
  return *dtype;
}

int Op::Choice(std::string_view attribute, std::initializer_list<std::string_view> choices) const {
  if (!Has(attribute)) return 0;
  const auto& text = Get<std::string>(attribute);
  const auto* found = std::ranges::find(choices, text);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  Invalid("the attribute '", attribute, "' is '", text, "': expected one of ",
          absl::StrJoin(choices, ", "));
}

int Op::FirstCapture(std::string_view attribute) const {
  int first = inputs();
  for (const auto& [name, value] : node_->attributes) {
    if (name == attribute) break;
    if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&value))
      first += (*body)->captures;
  }
  return first;
}

const Attribute* Op::Find(std::string_view attribute) const {
  for (const auto& [name, value] : node_->attributes) {
    if (name == attribute) return &value;
  }
  return nullptr;
}

}  // namespace sluice
