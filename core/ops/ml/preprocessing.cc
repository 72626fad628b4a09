// The ops that scale, fill, pick and join numeric features. All are other spellings of standard
// ops.

#include <cmath>

#include "core/ops/compose.h"
#include "core/ops/ml/attributes.h"
#include "core/ops/ml/families.h"

namespace sluice::ml {
namespace {

// The type in which a float attribute meets `x`.
Operand AsFloats(Operand x) { return x.dtype() == DType::kFloat64 ? x : Cast(x, DType::kFloat32); }

// A list of one value, or of one for each feature, in the type of `x`.
Operand PerFeature(const TypedNode& node, std::string_view attribute, Operand x) {
  x.RequireRank(1, kMaxRank);
  Tensor table = TableOf(node, attribute);
  if (table.size() != 1) RequireLength(attribute, table.size(), x.shape().back());
  return Cast(node.Constant(std::move(table)), x.dtype());
}

Operand Scaler(const TypedNode& node, Operand x) {
  x = AsFloats(x);
  if (node.Has("offset")) x = x - PerFeature(node, "offset", x);
  if (node.Has("scale")) x = x * PerFeature(node, "scale", x);
  return Cast(x, DType::kFloat32);
}

Operand Imputer(const TypedNode& node, Operand x) {
  if (kIntegers.contains(x.dtype())) {
    const Operand missing = List(x, {node.Int("replaced_value_int64")});
    return Where(Apply("Equal", {Cast(x, DType::kInt64), missing}),
                 PerFeature(node, "imputed_value_int64s", x), x);
  }
  const float missing = node.Float("replaced_value_float");
  return Where(std::isnan(missing) ? Apply("IsNaN", {x}) : Apply("Equal", {x, Scalar(x, missing)}),
               PerFeature(node, "imputed_value_floats", x), x);
}

// MAX divides by the highest value, not by the largest in size.
Operand Normalizer(const TypedNode& node, Operand x) {
  constexpr auto kReductions = std::to_array({"ReduceMax", "ReduceL1", "ReduceL2"});
  x.RequireRank(1, 2);
  x = AsFloats(x);
  const Operand norm =
      Reduce(kReductions.at(node.Choice("norm", {"MAX", "L1", "L2"})), x, {x.rank() - 1});
  return Cast(x / Where(Apply("Equal", {norm, Scalar(x, 0)}), Scalar(x, 1), norm), DType::kFloat32);
}

Operand Binarizer(const TypedNode& node, Operand x) {
  const Operand floats = AsFloats(x);
  return Cast(Apply("Greater", {floats, Scalar(floats, node.Float("threshold"))}), x.dtype());
}

Operand ArrayFeatureExtractor(const TypedNode& /*node*/, Operand x, Operand indices) {
  x.RequireRank(1, kMaxRank);
  if (x.rank() == 1) x = Reshape(x, {1, x.size()});
  return Apply("Gather", {x, Reshape(indices, {indices.size()})}, {{"axis", -1}});
}

// Each input is cut, or filled with zeros, to its stated width.
Operand FeatureVectorizer(const TypedNode& node, const Operands& inputs) {
  const auto widths = ListOf<int64_t>(node, "inputdimensions", inputs.size());
  Operands parts;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Require(widths[i] >= 0 && widths[i] <= kMaxElements, "the attribute 'inputdimensions' has ",
            widths[i], ", which is out of range");
    Operand x = Cast(inputs[i], DType::kFloat32);
    x.RequireRank(1, kMaxRank);
    if (x.rank() == 1) x = Reshape(x, {1, x.size()});
    const int64_t rows = x.shape()[0];
    const int64_t width = Product(x.shape(), 1, x.rank());
    parts.push_back(Slice(Reshape(x, {rows, width}), 1, 0, widths[i]));
    if (width < widths[i]) parts.push_back(ZerosOf(x, {rows, widths[i] - width}));
  }
  return Concat(parts, 1);
}

}  // namespace

void DefinePreprocessing(OpRegistry& ops) {
  ops.Define("ai.onnx.ml.Scaler")
      .Input("X", kFeatureTypes)
      .Output("Y", DType::kFloat32)
      .Attribute("offset", AttributeKind::kFloats)
      .Attribute("scale", AttributeKind::kFloats)
      .Expand(Scaler);
  ops.Define("ai.onnx.ml.Imputer")
      .Input("X", kFeatureTypes)
      .Output("Y")
      .Attribute("imputed_value_floats", AttributeKind::kFloats)
      .Attribute("imputed_value_int64s", AttributeKind::kInts)
      .Attribute("replaced_value_float", 0.0F)
      .Attribute("replaced_value_int64", 0)
      .Expand(Imputer);
  ops.Define("ai.onnx.ml.Normalizer")
      .Input("X", kFeatureTypes)
      .Output("Y", DType::kFloat32)
      .Attribute("norm", "MAX")
      .Expand(Normalizer);
  ops.Define("ai.onnx.ml.Binarizer")
      .Input("X", kFeatureTypes)
      .Output("Y")
      .Attribute("threshold", 0.0F)
      .Expand(Binarizer);
  ops.Define("ai.onnx.ml.ArrayFeatureExtractor")
      .Input("X", kFeatureTypes | kStrings)
      .Input("Y", DTypeSet{DType::kInt64})
      .Output("Z")
      .Expand(ArrayFeatureExtractor);
  ops.Define("ai.onnx.ml.FeatureVectorizer")
      .Input("X", kVariadic | kFeatureTypes)
      .Output("Y", DType::kFloat32)
      .Attribute("inputdimensions", AttributeKind::kInts)
      .Expand(FeatureVectorizer);
}

}  // namespace sluice::ml
