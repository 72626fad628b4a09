// Activations that few models use. Each is a short formula, which is fused into one pass.

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

Operand Above(Operand x, double bound) { return Apply("Greater", {x, Scalar(x, bound)}); }
Operand Below(Operand x, double bound) { return Apply("Less", {x, Scalar(x, bound)}); }

Operand Celu(const TypedNode& node, Operand x) {
  const double alpha = node.Float("alpha");
  return Where(Below(x, 0), Apply("Expm1", {x / Scalar(x, alpha)}) * alpha, x);
}

Operand Selu(const TypedNode& node, Operand x) {
  return Where(Below(x, 0), Apply("Expm1", {x}) * node.Float("alpha"), x) * node.Float("gamma");
}

Operand Mish(const TypedNode&, Operand x) { return x * Apply("Tanh", {Apply("Softplus", {x})}); }

Operand Softsign(const TypedNode&, Operand x) { return x / (Apply("Abs", {x}) + 1); }

Operand Swish(const TypedNode& node, Operand x) {
  return x * Apply("Sigmoid", {x * node.Float("alpha")});
}

Operand ThresholdedRelu(const TypedNode& node, Operand x) {
  return Where(Above(x, node.Float("alpha")), x, Scalar(x, 0));
}

Operand Shrink(const TypedNode& node, Operand input) {
  // The threshold and the bias may be fractions, or negative, whatever the input's type.
  const Operand x = kFloats.contains(input.dtype()) ? input : Cast(input, DType::kFloat64);
  const double threshold = node.Float("lambd");
  const double bias = node.Float("bias");
  const Operand upper = Where(Above(x, threshold), x + -bias, Scalar(x, 0));
  return Cast(Where(Below(x, -threshold), x + bias, upper), input.dtype());
}

Operand SwiGlu(const TypedNode& node, Operand gate, Operand value) {
  value.RequireShape(gate.shape());
  return Swish(node, gate) * value;
}

Operand GeGlu(const TypedNode& node, Operand gate, Operand value) {
  value.RequireShape(gate.shape());
  return Apply("Gelu", {gate}, {{"approximate", node.Get<std::string>("approximate")}}) * value;
}

OpDefinition& DefineActivation(OpRegistry& ops, std::string_view name, int first_opset) {
  return ops.Define(name, first_opset).Input("X", kFloats).Output("Y").InFloat32();
}

OpDefinition& DefineGatedUnit(OpRegistry& ops, std::string_view name, int first_opset) {
  return ops.Define(name, first_opset).Input("A", kFloats).Input("B").Output("Y").InFloat32();
}

}  // namespace

void DefineRareActivations(OpRegistry& ops) {
  DefineActivation(ops, "Celu", 12).Attribute("alpha", 1.0F).Expand(Celu);
  DefineActivation(ops, "Mish", 18).Expand(Mish);
  DefineActivation(ops, "Selu", 1)
      .Attribute("alpha", 1.67326319F)
      .Attribute("gamma", 1.05070102F)
      .Expand(Selu);
  DefineActivation(ops, "Swish", 24).Attribute("alpha", 1.0F).Expand(Swish);
  DefineActivation(ops, "ThresholdedRelu", 10).Attribute("alpha", 1.0F).Expand(ThresholdedRelu);
  DefineGatedUnit(ops, "GeGLU", 29).Attribute("approximate", "none").Expand(GeGlu);
  DefineGatedUnit(ops, "SwiGLU", 28).Attribute("alpha", 1.0F).Expand(SwiGlu);
  ops.Define("Shrink", 9)
      .Input("input", kNumbers)
      .Output("output")
      .Attribute("bias", 0.0F)
      .Attribute("lambd", 0.5F)
      .Expand(Shrink)
      .InFloat32();
  ops.Define("Softsign").Input("input", kFloats).Output("output").Expand(Softsign).InFloat32();
}

}  // namespace sluice
