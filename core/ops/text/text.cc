#include "core/ops/text/text.h"

#include <limits>

#include "absl/strings/match.h"
#include "core/ops/compose.h"

namespace sluice {
namespace {

using Strings = std::vector<std::string>;

ops::Pattern Compile(const std::string& pattern, bool longest_match) {
  re2::RE2::Options options;
  options.set_log_errors(false);
  options.set_longest_match(longest_match);
  auto compiled = std::make_shared<const re2::RE2>(pattern, options);
  Require(compiled->ok(), "the pattern '", absl::Utf8SafeCHexEscape(pattern),
          "' is not one of RE2: ", compiled->error());
  return compiled;
}

Results BroadcastBoth(const TypedNode& node, Operand front, Operand back) {
  if (front.shape() == back.shape()) return {};
  const Shape shape = BroadcastShapes(front.shape(), back.shape());
  return Apply(node.op(), {Expand(front, shape), Expand(back, shape)});
}

ops::StringConcat InferConcat(const TypedNode& /*node*/, Operand front, Operand back) {
  return {.outputs = {front.type()}, .front = front, .back = back};
}

ops::Pattern PrepareMatch(const TypedNode& node) {
  return Compile(node.GetOr("pattern", std::string()), /*longest_match=*/false);
}

ops::RegexFullMatch InferMatch(const TypedNode& node, Operand strings) {
  return {.outputs = {{DType::kBool, strings.shape()}},
          .strings = strings,
          .pattern = *node.Prepared<ops::Pattern>()};
}

ops::TfIdfVectorizer InferVectorizer(const TypedNode& node, Operand tokens) {
  const std::shared_ptr<const Ngrams> ngrams = node.Prepared<Ngrams>();
  tokens.RequireRank(0, 2);
  if (ngrams->has_strings()) tokens.RequireType(kStrings);
  if (ngrams->has_integers()) tokens.RequireType(kIntegers);
  Shape shape = {ngrams->columns()};
  if (tokens.rank() == 2) shape.insert(shape.begin(), tokens.shape()[0]);
  return {.outputs = {{DType::kFloat32, std::move(shape)}}, .tokens = tokens, .ngrams = ngrams};
}

ops::StringSplit InferSplit(const TypedNode& node, Operand strings) {
  const auto most_splits = node.GetOr<int64_t>("maxsplit", -1);
  ops::StringSplit split = {
      .strings = strings,
      .most_splits = most_splits < 0 ? std::numeric_limits<int64_t>::max() : most_splits};
  if (node.Has("delimiter")) split.delimiter = node.Get<std::string>("delimiter");
  return split;
}

ops::StringNormalizer::Rules PrepareNormalizer(const TypedNode& node) {
  // Only these give a letter another case than Unicode's own table does.
  const auto locale = node.GetOr("locale", std::string());
  if (absl::StartsWith(locale, "tr") || absl::StartsWith(locale, "az"))
    Unsupported("the locale ", absl::CHexEscape(locale),
                ", which has its own cases of the letter i");
  ops::StringNormalizer::Rules rules = {
      .compared = node.Flag("is_case_sensitive") ? Case::kAsItIs : Case::kLower,
      .result = static_cast<Case>(node.Choice("case_change_action", {"NONE", "LOWER", "UPPER"}))};
  for (const std::string& word : node.GetOr("stopwords", Strings()))
    rules.stop_words.insert(InCase(rules.compared, word));
  return rules;
}

ops::StringNormalizer InferNormalizer(const TypedNode& node, Operand strings) {
  strings.RequireRank(1, 2);
  if (strings.rank() == 2) strings.RequireShape({1, strings.size()});
  return {strings, node.Prepared<ops::StringNormalizer::Rules>()};
}

ops::Tokenizer::Rules PrepareTokenizer(const TypedNode& node) {
  ops::Tokenizer::Rules rules = {.least_characters = node.Int("mincharnum"),
                                 .marks_ends = node.Flag("mark"),
                                 .padding = node.Get<std::string>("pad_value")};
  Require(rules.least_characters > 0, "mincharnum is ", rules.least_characters,
          ": expected 1 or more");
  const Strings separators = node.GetOr("separators", Strings());
  const auto token = node.GetOr("tokenexp", std::string());
  Require(!separators.empty() || !token.empty(), "it has neither separators nor tokenexp");
  if (separators.empty() ? token == "." : separators == Strings{""}) {
    Require(rules.least_characters == 1, "mincharnum is ", rules.least_characters,
            ", but each token is one character");
    return rules;
  }
  for (const std::string& separator : separators)
    rules.separators.push_back(Compile(separator, /*longest_match=*/true));
  if (separators.empty()) rules.token = Compile(token, /*longest_match=*/true);
  return rules;
}

ops::Tokenizer InferTokenizer(const TypedNode& node, Operand strings) {
  strings.RequireRank(1, 2);
  return {strings, node.Prepared<ops::Tokenizer::Rules>()};
}

void DefineSplitters(OpRegistry& ops) {
  ops.Define("StringSplit", 20)
      .Input("X", kStrings)
      .Output("Y")
      .Output("Z", DType::kInt64)
      .Attribute("delimiter", AttributeKind::kString)
      .Attribute("maxsplit", AttributeKind::kInt)
      .Rule(InferSplit)
      .SizedByData();
  ops.Define("com.microsoft.Tokenizer")
      .Input("X", kStrings)
      .Output("Y")
      .Attribute("mark", AttributeKind::kInt, kRequired)
      .Attribute("mincharnum", AttributeKind::kInt, kRequired)
      .Attribute("pad_value", AttributeKind::kString, kRequired)
      .Attribute("separators", AttributeKind::kStrings)
      .Attribute("tokenexp", AttributeKind::kString)
      .Prepare(PrepareTokenizer)
      .Rule(InferTokenizer)
      .SizedByData();
}

}  // namespace

void DefineTextOps(OpRegistry& ops) {
  DefineSplitters(ops);
  ops.Define("StringConcat", 20)
      .Input("X", kStrings)
      .Input("Y", kStrings)
      .Output("Z")
      .Rewrite(BroadcastBoth)
      .Rule(InferConcat);
  ops.Define("RegexFullMatch", 20)
      .Input("X", kStrings)
      .Output("Y", DType::kBool)
      .Attribute("pattern", AttributeKind::kString)
      .Prepare(PrepareMatch)
      .Rule(InferMatch);
  ops.Define("StringNormalizer", 10)
      .Input("X", kStrings)
      .Output("Y")
      .Attribute("case_change_action", "NONE")
      .Attribute("is_case_sensitive", 0)
      .Attribute("locale", AttributeKind::kString)
      .Attribute("stopwords", AttributeKind::kStrings)
      .Prepare(PrepareNormalizer)
      .Rule(InferNormalizer)
      .SizedByData();
  ops.Define("TfIdfVectorizer", 9)
      .Input("X", kStrings | DTypeSet{DType::kInt32, DType::kInt64})
      .Output("Y", DType::kFloat32)
      .Attribute("max_gram_length", AttributeKind::kInt, kRequired)
      .Attribute("max_skip_count", AttributeKind::kInt, kRequired)
      .Attribute("min_gram_length", AttributeKind::kInt, kRequired)
      .Attribute("mode", AttributeKind::kString, kRequired)
      .Attribute("ngram_counts", AttributeKind::kInts, kRequired)
      .Attribute("ngram_indexes", AttributeKind::kInts, kRequired)
      .Attribute("pool_int64s", AttributeKind::kInts)
      .Attribute("pool_strings", AttributeKind::kStrings)
      .Attribute("weights", AttributeKind::kFloats)
      .Prepare([](const TypedNode& node) { return Ngrams(node); })
      .Rule(InferVectorizer);
}

}  // namespace sluice
