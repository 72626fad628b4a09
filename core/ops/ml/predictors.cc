// Linear models and support vector machines.

#include "core/ops/ml/predictors.h"

#include <algorithm>

#include "core/ops/compose.h"
#include "core/ops/ml/attributes.h"
#include "core/ops/ml/families.h"

namespace sluice::ml {
namespace {

// Gives the final scores, and then the labels if there are any.
Operands ApplyScoring(Operand raw_scores, const Scoring& scoring, Operand labels = {}) {
  if (!labels && scoring.transform == Transform::kNone && scoring.mirror == Mirror::kNone)
    return {raw_scores};
  return ApplyForAll("ml.Decide", {raw_scores, labels}, labels ? 2 : 1,
                     {{"transform", static_cast<int64_t>(scoring.transform)},
                      {"mirror", static_cast<int64_t>(scoring.mirror)}});
}

Decide InferDecide(const TypedNode& node, Operand raw_scores, Operand labels) {
  const int64_t rows = raw_scores.shape()[0];
  Scoring scoring = {.columns = raw_scores.shape()[1],
                     .mirror = static_cast<Mirror>(node.Int("mirror")),
                     .transform = static_cast<Transform>(node.Int("transform"))};
  if (scoring.mirror != Mirror::kNone) scoring.threshold = Scoring::Threshold();
  Outputs outputs = {{DType::kFloat32, {rows, scoring.final_columns()}}};
  if (labels) outputs.push_back({labels.dtype(), {rows}});
  return {std::move(outputs), raw_scores, labels, scoring};
}

Vote InferVote(const TypedNode& node, Operand similarities, Operand coefficients, Operand labels,
               Operand intercepts, Operand slopes, Operand offsets) {
  const int64_t rows = similarities.shape()[0];
  return {.outputs = {{labels.dtype(), {rows}},
                      {DType::kFloat32, {rows, slopes ? labels.size() : intercepts.size()}}},
          .similarities = similarities,
          .coefficients = coefficients,
          .labels = labels,
          .intercepts = intercepts,
          .slopes = slopes,
          .offsets = offsets,
          .starts = node.Get<Ints>("starts")};
}

Tensor MatrixOf(const TypedNode& node, std::string_view name, int64_t rows) {
  const Tensor table = TableOf(node, name);
  Require(rows > 0 && table.size() > 0 && table.size() % rows == 0, "the attribute '", name,
          "' has ", table.size(), " values: expected a row of them for each of ", rows);
  return ViewOf(table, {Contiguous(table.dtype(), {rows, table.size() / rows})});
}

Tensor VectorOfLength(const TypedNode& node, std::string_view name, int64_t length) {
  Tensor table = TableOf(node, name);
  RequireLength(name, table.size(), length);
  return table;
}

Tensor LabelsOf(const TypedNode& node) {
  return OneTableOf(node, {"classlabels_ints", "classlabels_strings"});
}

// As a float32 matrix, with rows as long as those of `vectors`.
Operand Features(Operand x, const Tensor& vectors) {
  const int64_t rows = RowsOf(x);
  const int64_t width = vectors.shape()[1];
  Require(x.shape().back() == width, "X has ", x.shape().back(), " features: expected ", width);
  return Reshape(Cast(x, DType::kFloat32), {rows, width});
}

// Of each row of `x` with each row of `vectors`.
Operand Products(Operand x, Operand vectors, Operand plus = {}) {
  return Apply("Gemm", {x, vectors, plus}, {{"transB", 1}});
}

struct LinearModel {
  Operand RawScores(const TypedNode& node, Operand x) const {
    return Products(Features(x, coefficients), node.Constant(coefficients),
                    intercepts.size() > 0 ? node.Constant(intercepts) : Operand());
  }

  Tensor coefficients;
  Tensor intercepts;
  Scoring scoring;
  Tensor labels;
};

LinearModel ReadLinearModel(const TypedNode& node, int64_t columns) {
  LinearModel model = {.coefficients = MatrixOf(node, "coefficients", columns),
                       .intercepts = TableOf(node, "intercepts"),
                       .scoring = Scoring::OfColumns(columns, TransformOf(node))};
  if (model.intercepts.size() > 0) RequireLength("intercepts", model.intercepts.size(), columns);
  return model;
}

LinearModel PrepareLinearRegressor(const TypedNode& node) {
  return ReadLinearModel(node, node.Int("targets"));
}

LinearModel PrepareLinearClassifier(const TypedNode& node) {
  Tensor labels = LabelsOf(node);
  const bool has_one_score = labels.size() == 2 && ListOf<float>(node, "intercepts").size() == 1;
  LinearModel model = ReadLinearModel(node, has_one_score ? 1 : labels.size());
  if (has_one_score) model.scoring = Scoring::Mirrored(Mirror::kComplement, TransformOf(node));
  model.labels = std::move(labels);
  return model;
}

Operand LinearRegressor(const TypedNode& node, Operand x) {
  const LinearModel& model = *node.Prepared<LinearModel>();
  return ApplyScoring(model.RawScores(node, x), model.scoring)[0];
}

Results LinearClassifier(const TypedNode& node, Operand x) {
  const LinearModel& model = *node.Prepared<LinearModel>();
  const Operands decided =
      ApplyScoring(model.RawScores(node, x), model.scoring, node.Constant(model.labels));
  return {decided[1], decided[0]};
}

// An SVM's kernel function, and the vectors that it compares a row with.
class SupportVectors {
 public:
  SupportVectors(const TypedNode& node, int64_t count)
      : function_(static_cast<Function>(
            node.Choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"}))),
        vectors_(MatrixOf(node, "support_vectors", count)) {
    if (ListOf<float>(node, "kernel_params").empty()) return;
    const auto parameters = ListOf<float>(node, "kernel_params", 3);
    gamma_ = parameters[0];
    offset_ = parameters[1];
    degree_ = parameters[2];
  }

  Operand Similarities(const TypedNode& node, Operand features) const {
    const Operand x = Features(features, vectors_);
    const Operand vectors = node.Constant(vectors_);
    if (function_ == kLinear) return Products(x, vectors);
    if (function_ == kRadial) return Apply("Exp", {SquaredDistances(x, vectors) * -gamma_});
    const Operand affine = Products(x, vectors) * gamma_ + offset_;
    if (function_ == kSigmoid) return Apply("Tanh", {affine});
    return Apply("Pow", {affine, Scalar(affine, degree_)});
  }

 private:
  enum Function : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };

  // As |a|² - 2ab + |b|², which is a matrix product. Its terms cancel, so it takes float64.
  static Operand SquaredDistances(Operand x, Operand vectors) {
    const Operand a = Cast(x, DType::kFloat64);
    const Operand b = Cast(vectors, DType::kFloat64);
    const Operand norms = Reshape(Reduce("ReduceSumSquare", b, {1}), {b.shape()[0]});
    return Cast(Products(a, b * -2, norms) + Reduce("ReduceSumSquare", a, {1}), DType::kFloat32);
  }

  Function function_;
  Tensor vectors_;
  float gamma_ = 0;
  float offset_ = 0;
  float degree_ = 0;
};

struct Svm {
  std::optional<SupportVectors> support;  // Without them, the coefficients are for the features.
  LinearModel linear;

  // Of a classifier with support vectors.
  Ints starts;
  Tensor slopes;
  Tensor offsets;
};

Svm PrepareSvmRegressor(const TypedNode& node) {
  TransformOf(node);  // ONNX Runtime applies none.
  Svm svm;
  svm.linear.coefficients = MatrixOf(node, "coefficients", 1);
  svm.linear.intercepts = VectorOfLength(node, "rho", 1);
  if (const int64_t count = node.Int("n_supports"); count != 0) {
    svm.support.emplace(node, count);
    RequireLength("coefficients", svm.linear.coefficients.size(), count);
  }
  return svm;
}

Operand SvmRegressor(const TypedNode& node, Operand x) {
  const Svm& svm = *node.Prepared<Svm>();
  const Operand y =
      svm.linear.RawScores(node, svm.support ? svm.support->Similarities(node, x) : x);
  if (!node.Flag("one_class")) return y;
  return Where(Apply("Greater", {y, Scalar(y, 0)}), Scalar(y, 1), Scalar(y, -1));
}

Ints StartsOfClasses(const TypedNode& node) {
  const int64_t most = std::ssize(ListOf<float>(node, "support_vectors"));
  Ints starts = {0};
  for (const int64_t count : ListOf<int64_t>(node, "vectors_per_class")) {
    Require(count >= 0 && count <= most - starts.back(), "the attribute 'vectors_per_class' has ",
            count, ", which is negative or more than 'support_vectors' holds");
    starts.push_back(starts.back() + count);
  }
  return starts;
}

Svm PrepareSvmClassifier(const TypedNode& node) {
  Svm svm;
  LinearModel& linear = svm.linear;
  linear.labels = LabelsOf(node);
  svm.starts = StartsOfClasses(node);
  const int64_t classes = linear.labels.size();
  const int64_t vectors = svm.starts.back();
  const Transform transform = TransformOf(node);
  linear.scoring = Scoring::OfColumns(classes, transform);
  if (vectors == 0) {
    linear.coefficients = MatrixOf(node, "coefficients", classes);
    const auto rho = ListOf<float>(node, "rho");
    Require(!rho.empty(), "the attribute 'rho' is missing");
    linear.intercepts = VectorOf(std::vector<float>(classes, rho[0]));
    return svm;
  }

  Require(classes >= 2, "it has one class: expected at least two");
  RequireLength("vectors_per_class", svm.starts.size() - 1, classes);
  const int64_t contests = classes * (classes - 1) / 2;
  svm.support.emplace(node, vectors);
  linear.coefficients = VectorOfLength(node, "coefficients", (classes - 1) * vectors);
  linear.intercepts = VectorOfLength(node, "rho", contests);
  const bool has_probabilities = !ListOf<float>(node, "prob_a").empty();
  svm.slopes = VectorOfLength(node, "prob_a", has_probabilities ? contests : 0);
  svm.offsets = VectorOfLength(node, "prob_b", svm.slopes.size());
  if (classes == 2 && !has_probabilities) {
    linear.scoring = Scoring::Mirrored(
        transform == Transform::kNone ? Mirror::kNegation : Mirror::kComplement, transform);
  }
  return svm;
}

// Of two classes, ONNX Runtime takes the second whenever either score is high.
Results SvmWithoutVectors(const TypedNode& node, const LinearModel& model, Operand x) {
  const Operand raw_scores = model.RawScores(node, x);
  const Operand labels = node.Constant(model.labels);
  const Operands decided = ApplyScoring(raw_scores, model.scoring, labels);
  if (labels.size() != 2 || !ListOf<float>(node, "prob_a").empty()) return {decided[1], decided[0]};
  const Operand best = Reshape(Reduce("ReduceMax", raw_scores, {1}), decided[1].shape());
  const Operand is_high = std::ranges::min(model.coefficients.values<float>()) >= 0
                              ? Apply("GreaterOrEqual", {best, Scalar(best, 0.5)})
                              : Apply("Greater", {best, Scalar(best, 0)});
  return {Where(is_high, Slice(labels, 0, 1, 2), decided[1]), decided[0]};
}

Results SvmClassifier(const TypedNode& node, Operand x) {
  const Svm& svm = *node.Prepared<Svm>();
  const LinearModel& linear = svm.linear;
  if (!svm.support) return SvmWithoutVectors(node, linear, x);
  Operands inputs = {svm.support->Similarities(node, x)};
  for (const Tensor& table :
       {linear.coefficients, linear.labels, linear.intercepts, svm.slopes, svm.offsets}) {
    if (table.size() > 0) inputs.push_back(node.Constant(table));
  }
  const Operands voted = ApplyForAll("ml.Vote", inputs, 2, {{"starts", svm.starts}});
  return {voted[0], ApplyScoring(voted[1], linear.scoring)[0]};
}

OpDefinition& Regressor(OpDefinition& op) {
  return op.Input("X", kFeatureTypes)
      .Output("Y", DType::kFloat32)
      .Attribute("post_transform", "NONE");
}

OpDefinition& Linear(OpDefinition& op) {
  return WithAttributes(op, AttributeKind::kFloats, {"coefficients", "intercepts"});
}

OpDefinition& WithSupportVectors(OpDefinition& op) {
  return WithAttributes(op, AttributeKind::kFloats,
                        {"coefficients", "kernel_params", "rho", "support_vectors"})
      .Attribute("kernel_type", "LINEAR");
}

}  // namespace

void DefinePredictors(OpRegistry& ops) {
  constexpr DTypeSet kLabels = kStrings | DTypeSet{DType::kInt64};
  Linear(Regressor(ops.Define("ai.onnx.ml.LinearRegressor")))
      .Attribute("targets", 1)
      .Prepare(PrepareLinearRegressor)
      .Expand(LinearRegressor);
  Linear(Classifier(ops.Define("ai.onnx.ml.LinearClassifier"), kFeatureTypes, "classlabels_ints"))
      .Attribute("multi_class", 0)
      .Prepare(PrepareLinearClassifier)
      .Expand(LinearClassifier);
  WithSupportVectors(Regressor(ops.Define("ai.onnx.ml.SVMRegressor")))
      .Attribute("n_supports", 0)
      .Attribute("one_class", 0)
      .Prepare(PrepareSvmRegressor)
      .Expand(SvmRegressor);
  WithSupportVectors(
      Classifier(ops.Define("ai.onnx.ml.SVMClassifier"), kFeatureTypes, "classlabels_ints"))
      .Attribute("prob_a", AttributeKind::kFloats)
      .Attribute("prob_b", AttributeKind::kFloats)
      .Attribute("vectors_per_class", AttributeKind::kInts)
      .Prepare(PrepareSvmClassifier)
      .Expand(SvmClassifier);

  ops.DefinePrivate("ml.Decide")
      .Input("raw_scores")
      .Input("labels", kOptional | kLabels)
      .Output("scores", DType::kFloat32)
      .Output("label", TypeSource{.input = "labels"}, kOptional)
      .Attribute("transform", 0)
      .Attribute("mirror", 0)
      .Rule(InferDecide);
  ops.DefinePrivate("ml.Vote")
      .Input("similarities")
      .Input("coefficients")
      .Input("labels", kLabels)
      .Input("intercepts")
      .Input("slopes", kOptional)
      .Input("offsets", kOptional)
      .Output("label", TypeSource{.input = "labels"})
      .Output("scores", DType::kFloat32)
      .Attribute("starts", AttributeKind::kInts, kRequired)
      .Rule(InferVote);
}

}  // namespace sluice::ml
