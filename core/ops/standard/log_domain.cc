// Logarithms and exponentials in forms that neither overflow nor lose small values.

#include "core/ops/compose.h"
#include "core/ops/elementwise.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

// log(exp(a) + exp(b)). Equal infinities have no difference, so equality is tested first.
Operand LogAddExp(Operand a, Operand b) {
  const Operand gap = Where(Apply("Equal", {a, b}), Scalar(a, 0), Apply("Abs", {a - b}));
  return Apply("Max", {a, b}) + Apply("Softplus", {Apply("Neg", {gap})});
}

// Each pass doubles the number of elements that a sum covers.
Operand LogCumSumExp(const TypedNode& node, Operand x) {
  const int64_t axis = node.Axis(x);
  const int64_t length = x.shape()[axis];
  for (int64_t covered = 1; covered < length; covered *= 2) {
    const Operand longer =
        LogAddExp(Slice(x, axis, 0, length - covered), Slice(x, axis, covered, length));
    x = Concat({Slice(x, axis, 0, covered), longer}, axis);
  }
  return x;
}

}  // namespace

void DefineLogDomain(OpRegistry& ops) {
  for (const std::string_view function : {"Expm1", "Log1p"}) {
    ops.Define(function, 29)
        .Input("input", kFloats)
        .Output("output")
        .Rule([function](const TypedNode&, Operand x) { return Elementwise::Of(function, {x}); });
  }
  ops.Define("LogCumSumExp", 29)
      .Input("X", kFloats)
      .Output("Y")
      .Attribute("axis", 0)
      .Expand(LogCumSumExp)
      .InFloat32();
}

}  // namespace sluice
