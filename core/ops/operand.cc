#include "core/ops/operand.h"

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/weights/weight_store.h"

namespace sluice {

const TypedValue& Operand::RefuseMissing() const { Invalid("the input ", name_, " is missing"); }

void Operand::RequireType(DTypeSet allowed) const {
  Require(allowed.contains(dtype()), "the input ", name_, " is ", dtype(), ": expected ", allowed);
}

void Operand::RequireRank(int64_t least, int64_t most) const {
  if (rank() >= least && rank() <= most) return;
  Invalid("the input ", name_, " has the shape ", Dims{shape()}, ": expected rank ", least,
          most == least      ? ""
          : most >= kMaxRank ? " or more"
                             : absl::StrCat(" to ", most));
}

void Operand::RequireShape(const Shape& expected) const {
  Require(shape() == expected, "the input ", name_, " has the shape ", Dims{shape()}, ": expected ",
          Dims{expected});
}

void Operand::RequireBroadcastsTo(const Shape& target) const {
  const auto fits = [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; };
  Require(shape().size() <= target.size() &&
              std::equal(shape().rbegin(), shape().rend(), target.rbegin(), fits),
          "the input ", name_, " has the shape ", Dims{shape()},
          ": expected one that broadcasts to ", Dims{target});
}

void Operand::RequireOneElement() const {
  Require(size() == 1, "the input ", name_, " has ", size(), " elements: expected 1");
}

const Tensor& Operand::values() const {
  const std::optional<Tensor>& constant = value().constant;
  if (!constant) Unsupported("the input ", name_, " is not known before the node runs");
  if (value_->weights != nullptr) value_->weights->KeepReadable(*constant);
  return *constant;
}

Ints Operand::ints() const {
  RequireType(kIntegers | kBools);
  return ValuesAs<int64_t>(values());
}

int64_t Operand::integer() const {
  RequireOneElement();
  return ints()[0];
}

std::vector<double> Operand::numbers() const { return ValuesAs<double>(values()); }

double Operand::number() const {
  RequireOneElement();
  return numbers()[0];
}

}  // namespace sluice
