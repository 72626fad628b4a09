#include "core/ops/ml/encoders.h"

#include <bit>
#include <cmath>

#include "core/elementwise/copy.h"
#include "core/ops/ml/attributes.h"
#include "core/ops/ml/families.h"

namespace sluice::ml {
namespace {

using Repeats = Vocabulary::Repeats;

constexpr DTypeSet kLabelTypes = kFeatureTypes | kStrings | DTypeSet{DType::kInt16};

// Both zeros have one code, and so have all NaNs.
int64_t CodeOf(double number) {
  return std::isnan(number) ? -1 : std::bit_cast<int64_t>(number + 0.0);
}

// One for each type of key that the node takes.
using Dictionaries = std::vector<Dictionary>;

Tensor FallbackFor(const TypedNode& node, DType dtype) {
  if (node.Has("default_tensor")) {
    const Tensor& given = node.Get<Tensor>("default_tensor");
    Require(given.dtype() == dtype && given.size() == 1, "the attribute 'default_tensor' is ",
            given.dtype(), Dims{given.shape()}, ": expected one element of ", dtype);
    return given;
  }
  if (dtype == DType::kString) return NewStrings({1}, {node.Get<std::string>("default_string")});
  return AsContiguous(kFloats.contains(dtype) ? Tensor::Scalar(node.Float("default_float"))
                                              : Tensor::Scalar(node.Int("default_int64")),
                      dtype);
}

Dictionary DictionaryOf(const TypedNode& node, const Tensor& keys, const Tensor& values,
                        Repeats repeats) {
  Require(kLabelTypes.contains(keys.dtype()) && kLabelTypes.contains(values.dtype()), "it maps ",
          keys.dtype(), " to ", values.dtype(), ": expected each to be one of ", kLabelTypes);
  Require(keys.size() == values.size(), "it has ", keys.size(), " keys and ", values.size(),
          " values: expected a value for each key");
  return {Vocabulary(keys, repeats), values, FallbackFor(node, values.dtype())};
}

Dictionaries BothWays(const TypedNode& node, const Tensor& strings, const Tensor& integers) {
  return {DictionaryOf(node, strings, integers, Repeats::kLastWins),
          DictionaryOf(node, integers, strings, Repeats::kLastWins)};
}

Dictionaries PrepareCategoryMapper(const TypedNode& node) {
  return BothWays(node, OneTableOf(node, {"cats_strings"}), OneTableOf(node, {"cats_int64s"}));
}

Tensor ValuesOfEncoder(const TypedNode& node) {
  return OneTableOf(node, {"values_floats", "values_int64s", "values_strings", "values_tensor"});
}

Dictionaries PrepareLabelEncoder(const TypedNode& node) {
  if (node.Has("classes_strings")) {  // Version 1.
    const Tensor classes = TableOf(node, "classes_strings");
    return BothWays(node, classes, VectorOf(Iota(classes.size())));
  }
  const Tensor keys =
      OneTableOf(node, {"keys_floats", "keys_int64s", "keys_strings", "keys_tensor"});
  return {DictionaryOf(node, keys, ValuesOfEncoder(node), Repeats::kFirstWins)};
}

// Version 1 goes either way, and says which by the default that it sets.
DType TypeOfEncoder(const TypedNode& node) {
  if (!node.Has("classes_strings")) return ValuesOfEncoder(node).dtype();
  return node.Has("default_string") ? DType::kString : DType::kInt64;
}

Translate InferTranslate(const TypedNode& node, Operand x) {
  const std::shared_ptr<const Dictionaries> all = node.Prepared<Dictionaries>();
  for (const Dictionary& dictionary : *all) {
    if (dictionary.keys.kind() == Vocabulary::KindOf(x.dtype()))
      return {{{dictionary.values.dtype(), x.shape()}}, x, {all, &dictionary}};
  }
  Invalid("X is ", x.dtype(), ": expected the type of the keys");
}

Vocabulary PrepareOneHotEncoder(const TypedNode& node) {
  return {OneTableOf(node, {"cats_int64s", "cats_strings"}), Repeats::kLastWins};
}

OneHotEncode InferOneHotEncoder(const TypedNode& node, Operand x) {
  std::shared_ptr<const Vocabulary> categories = node.Prepared<Vocabulary>();
  x.RequireType(categories->kind() == DType::kString ? kStrings : kFeatureTypes);
  Shape shape = x.shape();
  shape.push_back(categories->size());
  return {{{DType::kFloat32, std::move(shape)}}, x, std::move(categories), node.Flag("zeros")};
}

// Of a map whose keys are `keys`.
std::span<const Tensor> KeysAndValues(Operand map, DType keys) {
  const std::span<const Tensor> items = map.values().items();
  Require(items[0].dtype() == keys, "the keys of X are ", items[0].dtype(), ": expected ", keys);
  Require(kLabelTypes.contains(items[1].dtype()), "the values of X are ", items[1].dtype(),
          ": expected one of ", kLabelTypes);
  return items;
}

Vocabulary PrepareDictVectorizer(const TypedNode& node) {
  return {OneTableOf(node, {"int64_vocabulary", "string_vocabulary"}), Repeats::kRefused};
}

VectorizeMap InferDictVectorizer(const TypedNode& node, Operand map) {
  std::shared_ptr<const Vocabulary> vocabulary = node.Prepared<Vocabulary>();
  const std::span<const Tensor> items = KeysAndValues(map, vocabulary->kind());
  return {items[0], items[1], std::move(vocabulary)};
}

DType TypeOfCastMap(const TypedNode& node) {
  constexpr std::array kTypes = {DType::kFloat32, DType::kString, DType::kInt64};
  return kTypes.at(node.Choice("cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"}));
}

// All but the map.
CastMap PrepareCastMap(const TypedNode& node) {
  CastMap cast = {.to = TypeOfCastMap(node)};
  if (node.Choice("map_form", {"DENSE", "SPARSE"}) == 0) return cast;
  cast.width = node.Int("max_map");
  Require(cast.width > 0 && cast.width <= kMaxElements, "the attribute 'max_map' is ", *cast.width,
          ", which is out of range");
  return cast;
}

CastMap InferCastMap(const TypedNode& node, Operand map) {
  const std::span<const Tensor> items = KeysAndValues(map, DType::kInt64);
  CastMap cast = *node.Prepared<CastMap>();
  cast.keys = items[0];
  cast.values = items[1];
  return cast;
}

Tensor PrepareZipMap(const TypedNode& node) {
  return OneTableOf(node, {"classlabels_int64s", "classlabels_strings"});
}

ZipMap InferZipMap(const TypedNode& node, Operand scores) {
  std::shared_ptr<const Tensor> labels = node.Prepared<Tensor>();
  scores.RequireRank(1, 2);
  Require(scores.shape().back() == labels->size(), "X has ", scores.shape().back(),
          " scores in a row: expected one for each of ", labels->size(), " labels");
  return {scores, std::move(labels)};
}

OpDefinition& Translating(OpDefinition& op, DTypeSet keys) {
  return op.Input("X", keys)
      .Attribute("default_int64", -1)
      .Attribute("default_string", "_Unused")
      .Rule(InferTranslate);
}

}  // namespace

Vocabulary::Vocabulary(Tensor words, Repeats repeats)
    : words_(std::move(words)), size_(words_.size()) {
  const auto add_all = [&](auto& positions, const auto& all) {
    positions.reserve(size_);
    for (int64_t i = 0; i < size_; ++i) {
      const auto [found, is_new] = positions.try_emplace(all[i], i);
      Require(is_new || repeats != Repeats::kRefused, "the vocabulary has '", all[i], "' twice");
      if (repeats == Repeats::kLastWins) found->second = i;
    }
  };
  if (kind() == DType::kString) {
    add_all(strings_, words_.strings());
  } else if (kind() == DType::kInt64) {
    add_all(numbers_, ValuesAs<int64_t>(words_));
  } else {
    Ints codes;
    for (const double word : ValuesAs<double>(words_)) codes.push_back(CodeOf(word));
    add_all(numbers_, codes);
  }
}

DType Vocabulary::KindOf(DType dtype) {
  if (dtype == DType::kString) return dtype;
  return kFloats.contains(dtype) ? DType::kFloat64 : DType::kInt64;
}

int64_t Vocabulary::Find(Text word) const {
  const auto found = strings_.find(word.view());
  return found == strings_.end() ? size_ : found->second;
}

int64_t Vocabulary::Find(int64_t word) const {
  const auto found = numbers_.find(word);
  return found == numbers_.end() ? size_ : found->second;
}

int64_t Vocabulary::Find(double word) const {
  if (kind() == DType::kFloat64) return Find(CodeOf(word));
  return std::abs(word) < 0x1p63 ? Find(static_cast<int64_t>(word)) : size_;
}

void DefineEncoders(OpRegistry& ops) {
  Translating(ops.Define("ai.onnx.ml.CategoryMapper"), kStrings | DTypeSet{DType::kInt64})
      .Output("Y", TypeSource{.unknown = true})
      .Attribute("cats_int64s", AttributeKind::kInts)
      .Attribute("cats_strings", AttributeKind::kStrings)
      .Prepare(PrepareCategoryMapper);

  OpDefinition& encoder = Translating(ops.Define("ai.onnx.ml.LabelEncoder"), kLabelTypes);
  WithAttributes(encoder, AttributeKind::kFloats, {"keys_floats", "values_floats"});
  WithAttributes(encoder, AttributeKind::kInts, {"keys_int64s", "values_int64s"});
  WithAttributes(encoder, AttributeKind::kStrings,
                 {"keys_strings", "values_strings", "classes_strings"});
  WithAttributes(encoder, AttributeKind::kTensor,
                 {"keys_tensor", "values_tensor", "default_tensor"})
      .Output("Y", TypeSource{.of_attributes = TypeOfEncoder})
      .Attribute("default_float", -0.0F)
      .Prepare(PrepareLabelEncoder);

  ops.Define("ai.onnx.ml.OneHotEncoder")
      .Input("X", kFeatureTypes | kStrings)
      .Output("Y", DType::kFloat32)
      .Attribute("cats_int64s", AttributeKind::kInts)
      .Attribute("cats_strings", AttributeKind::kStrings)
      .Attribute("zeros", 1)
      .Prepare(PrepareOneHotEncoder)
      .Rule(InferOneHotEncoder);
  ops.Define("ai.onnx.ml.DictVectorizer")
      .Input("X", kMaps)
      .Output("Y", TypeSource{.unknown = true})
      .Attribute("int64_vocabulary", AttributeKind::kInts)
      .Attribute("string_vocabulary", AttributeKind::kStrings)
      .Prepare(PrepareDictVectorizer)
      .Rule(InferDictVectorizer)
      .SizedByData();
  ops.Define("ai.onnx.ml.CastMap")
      .Input("X", kMaps)
      .Output("Y", TypeSource{.of_attributes = TypeOfCastMap})
      .Attribute("cast_to", "TO_FLOAT")
      .Attribute("map_form", "DENSE")
      .Attribute("max_map", 1)
      .Prepare(PrepareCastMap)
      .Rule(InferCastMap)
      .SizedByData();
  ops.Define("ai.onnx.ml.ZipMap")
      .Input("X", DTypeSet{DType::kFloat32})
      .Output("Z", DType::kSequence)
      .Attribute("classlabels_int64s", AttributeKind::kInts)
      .Attribute("classlabels_strings", AttributeKind::kStrings)
      .Prepare(PrepareZipMap)
      .Rule(InferZipMap)
      .SizedByData();
}

}  // namespace sluice::ml
