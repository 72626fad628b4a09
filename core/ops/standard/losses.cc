// The losses of a classifier, whose classes lie along axis 1.

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

constexpr DTypeSet kLabelTypes = {DType::kInt32, DType::kInt64};

Operand Total(Operand x) { return Apply("ReduceSum", {x}, {{"keepdims", 0}}); }

// The log-probability of each sample's own class.
Operand OfLabels(Operand log_probabilities, Operand labels) {
  Shape shape = log_probabilities.shape();
  shape[1] = 1;
  return Reshape(
      Apply("GatherElements", {log_probabilities, Reshape(labels, shape)}, {{"axis", 1}}),
      labels.shape());
}

Operand NegativeLogLikelihood(const TypedNode& node, Operand log_probabilities, Operand labels,
                              Operand class_weights) {
  log_probabilities.RequireRank(2, kMaxRank);
  Shape samples = log_probabilities.shape();
  if (class_weights) class_weights.RequireShape({samples[1]});
  samples.erase(samples.begin() + 1);
  labels.RequireShape(samples);

  // An ignored label need not be a class, and its loss need not be finite.
  labels = Cast(labels, DType::kInt64);
  const Operand ignored = node.Has("ignore_index")
                              ? Apply("Equal", {labels, List(labels, {node.Int("ignore_index")})})
                              : Operand();
  const auto unless_ignored = [&](Operand x) {
    return ignored ? Where(ignored, Scalar(x, 0), x) : x;
  };
  const Operand classes = unless_ignored(labels);
  const Operand unweighted = Apply("Neg", {OfLabels(log_probabilities, classes)});
  const Operand weights = class_weights ? Apply("Gather", {class_weights, classes})
                                        : Expand(Scalar(unweighted, 1), samples);
  const Operand losses = unless_ignored(class_weights ? unweighted * weights : unweighted);

  enum Reduction : uint8_t { kNone, kSum, kMean };
  const int reduction = node.Choice("reduction", {"none", "sum", "mean"});
  if (reduction == kNone) return losses;
  return reduction == kSum ? Total(losses) : Total(losses) / Total(unless_ignored(weights));
}

Results SoftmaxCrossEntropy(const TypedNode& node, Operand scores, Operand labels,
                            Operand class_weights) {
  scores.RequireRank(2, kMaxRank);
  const Operand log_probabilities = Apply("LogSoftmax", {scores}, {{"axis", 1}});
  return {NegativeLogLikelihood(node, log_probabilities, labels, class_weights), log_probabilities};
}

}  // namespace

void DefineLosses(OpRegistry& ops) {
  ops.Define("NegativeLogLikelihoodLoss", 12)
      .Input("input", kFloats)
      .Input("target", kLabelTypes)
      .Input("weight", kOptional)
      .Output("loss")
      .Attribute("ignore_index", AttributeKind::kInt)
      .Attribute("reduction", "mean")
      .Expand(NegativeLogLikelihood)
      .InFloat32();
  ops.Define("SoftmaxCrossEntropyLoss", 12)
      .Input("scores", kFloats)
      .Input("labels", kLabelTypes)
      .Input("weights", kOptional)
      .Output("output")
      .Output("log_prob", kOptional)
      .Attribute("ignore_index", AttributeKind::kInt)
      .Attribute("reduction", "mean")
      .Expand(SoftmaxCrossEntropy)
      .InFloat32();
}

}  // namespace sluice
