// Common activations that are a short formula.

#include "core/ops/compose.h"
#include "core/ops/elementwise.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

Operand Ramp(Operand x, double slope, double offset) {
  return Apply("Clip", {x * slope + offset, Scalar(x, 0), Scalar(x, 1)});
}

Operand LeakyRelu(const TypedNode& node, Operand x) {
  return Apply("PRelu", {x, Scalar(x, node.Float("alpha"))});
}

Operand HardSigmoid(const TypedNode& node, Operand x) {
  return Ramp(x, node.Float("alpha"), node.Float("beta"));
}

Elementwise InferHardSwish(const TypedNode& /*node*/, Operand x) {
  return Elementwise::Of("HardSwish", {x});
}

Operand Elu(const TypedNode& node, Operand x) {
  return Where(Apply("Less", {x, Scalar(x, 0)}), (Apply("Exp", {x}) + -1) * node.Float("alpha"), x);
}

OpDefinition& Activation(OpDefinition& op) {
  return op.Input("X", kFloats).Output("Y").InFloat32();
}

}  // namespace

void DefineActivations(OpRegistry& ops) {
  Activation(ops.Define("LeakyRelu")).Attribute("alpha", 0.01F).Expand(LeakyRelu);
  Activation(ops.Define("HardSigmoid"))
      .Attribute("alpha", 0.2F)
      .Attribute("beta", 0.5F)
      .Expand(HardSigmoid);
  ops.Define("HardSwish", 14).Input("X", kFloats).Output("Y").Rule(InferHardSwish);
  Activation(ops.Define("Elu")).Attribute("alpha", 1.0F).Expand(Elu);
}

}  // namespace sluice
