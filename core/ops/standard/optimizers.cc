// Adagrad, Adam and Momentum. A node takes one step for several tensors at once.

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

// All that concerns one tensor, in that tensor's type.
struct Step {
  Operand rate;
  Operand count;  // Of the steps before this one.
  Operand tensor;
  Operand gradient;  // With that of the penalty on the tensor's norm.
  Operands states;
};

// Gives the new tensor, and then the new states.
using Update = Operands (*)(const TypedNode&, const Step&);

Operand UnlessFirst(const Step& step, Operand later, Operand first) {
  return Where(Apply("Greater", {step.count, Scalar(step.count, 0)}), later, first);
}

Operand Adapted(const TypedNode& node, Operand direction, Operand squares) {
  return direction / (Apply("Sqrt", {squares}) + node.Float("epsilon"));
}

Operands Adagrad(const TypedNode& node, const Step& step) {
  const Operand rate = step.rate / (step.count * node.Float("decay_factor") + 1);
  const Operand squares = step.states[0] + step.gradient * step.gradient;
  return {step.tensor - rate * Adapted(node, step.gradient, squares), squares};
}

Operands Adam(const TypedNode& node, const Step& step) {
  const double alpha = node.Float("alpha");
  const double beta = node.Float("beta");
  const Operand mean = step.states[0] * alpha + step.gradient * (1 - alpha);
  const Operand squares = step.states[1] * beta + step.gradient * step.gradient * (1 - beta);

  // The share of an average that is not its initial value. float32 would cancel most of its digits.
  const auto filled = [&](double decay) {
    const Operand count = Cast(step.count, DType::kFloat64);
    return Cast(Scalar(count, 1) - Apply("Pow", {Scalar(count, decay), count}), mean.dtype());
  };
  const Operand rate =
      UnlessFirst(step, step.rate * Apply("Sqrt", {filled(beta)}) / filled(alpha), step.rate);
  const Operand moved = step.tensor - rate * Adapted(node, mean, squares);
  return {moved * (1.0 - node.Float("norm_coefficient_post")), mean, squares};
}

Operands Momentum(const TypedNode& node, const Step& step) {
  const double alpha = node.Float("alpha");
  const Operand momentum =
      step.states[0] * alpha + UnlessFirst(step, step.gradient * node.Float("beta"), step.gradient);
  const bool looks_ahead = node.Choice("mode", {"standard", "nesterov"}) == 1;
  const Operand direction = looks_ahead ? step.gradient + momentum * alpha : momentum;
  return {step.tensor - step.rate * direction, momentum};
}

// The inputs are all of the tensors, then all of their gradients, and then each kind of state. So
// are the outputs, without the gradients.
Operands UpdateEach(const TypedNode& node, Operand rate, Operand count, const Operands& inputs,
                    int states, Update update) {
  const int kinds = 2 + states;
  const int tensors = static_cast<int>(inputs.size()) / kinds;
  Require(std::ssize(inputs) == kinds * tensors && node.outputs() == (kinds - 1) * tensors,
          "it has ", inputs.size(), " inputs after R and T, and ", node.outputs(),
          " outputs: expected ", kinds, " and ", kinds - 1, " for each tensor");
  Require(rate.size() == 1 && count.size() == 1, "R and T must have one element each");

  Operands outputs(node.outputs());
  for (int index = 0; index < tensors; ++index) {
    const Operand tensor = inputs[index];
    tensor.RequireTypeOf(inputs[0]);
    Step step = {.rate = Cast(Reshape(rate, {}), tensor.dtype()),
                 .count = Cast(Reshape(count, {}), tensor.dtype()),
                 .tensor = tensor,
                 .gradient = tensor * node.Float("norm_coefficient") + inputs[tensors + index]};
    for (int kind = 2; kind < kinds; ++kind) step.states.push_back(inputs[kind * tensors + index]);
    const Operands results = update(node, step);
    for (int kind = 0; kind < kinds - 1; ++kind) outputs[kind * tensors + index] = results[kind];
  }
  return outputs;
}

OpDefinition& DefineOptimizer(OpRegistry& ops, std::string_view name, int states, Update update) {
  constexpr DTypeSet kWide = {DType::kFloat32, DType::kFloat64};
  return ops.Define(absl::StrCat("ai.onnx.preview.training.", name))
      .Input("R", kWide)
      .Input("T", DTypeSet{DType::kInt64})
      .Input("inputs", kVariadic | kWide)
      .Output("outputs", TypeSource{.input = "inputs"}, kVariadic)
      .Expand([=](const TypedNode& node, Operand rate, Operand count, const Operands& inputs) {
        return UpdateEach(node, rate, count, inputs, states, update);
      });
}

}  // namespace

void DefineOptimizers(OpRegistry& ops) {
  DefineOptimizer(ops, "Adagrad", /*states=*/1, Adagrad)
      .Attribute("decay_factor", 0.0F)
      .Attribute("epsilon", 1e-6F)
      .Attribute("norm_coefficient", 0.0F);
  DefineOptimizer(ops, "Adam", /*states=*/2, Adam)
      .Attribute("alpha", 0.9F)
      .Attribute("beta", 0.999F)
      .Attribute("epsilon", 1e-6F)
      .Attribute("norm_coefficient", 0.0F)
      .Attribute("norm_coefficient_post", 0.0F);
  DefineOptimizer(ops, "Momentum", /*states=*/1, Momentum)
      .Attribute("alpha", AttributeKind::kFloat, kRequired)
      .Attribute("beta", AttributeKind::kFloat, kRequired)
      .Attribute("mode", AttributeKind::kString, kRequired)
      .Attribute("norm_coefficient", AttributeKind::kFloat, kRequired);
}

}  // namespace sluice
