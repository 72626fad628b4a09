// Common activations that are a short formula. The rare ones are in standard_functions.cc.

#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

Ref HardSigmoid(Ref x, double alpha, double beta) {
  return Apply("Clip", {x * alpha + beta, Scalar(x, 0), Scalar(x, 1)});
}

Ref Elu(Ref x, double alpha) {
  return Where(Apply("Less", {x, Scalar(x, 0)}), (Apply("Exp", {x}) + -1) * alpha, x);
}

OpRow Activation(std::string_view name, Ref (*formula)(const Op&, Ref)) {
  return {.name = name,
          .types = kFloats,
          .composite = [formula](Expander& op) { op.Return(formula(op, op[0])); },
          .widens = true};
}

}  // namespace

void AddActivations(Registry& registry) {
  registry.Add(Activation("LeakyRelu", [](const Op& op, Ref x) {
    return Apply("PRelu", {x, Scalar(x, op.Float("alpha", 0.01F))});
  }));
  registry.Add(Activation("HardSigmoid", [](const Op& op, Ref x) {
    return HardSigmoid(x, op.Float("alpha", 0.2F), op.Float("beta", 0.5F));
  }));
  registry.Add(
      Activation("HardSwish", [](const Op&, Ref x) { return x * HardSigmoid(x, 1.0 / 6, 0.5); }));
  registry.Add(Activation("Elu", [](const Op& op, Ref x) { return Elu(x, op.Float("alpha", 1)); }));
}

}  // namespace sluice
