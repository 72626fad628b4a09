#include "core/ops/text/ngrams.h"

#include <algorithm>

namespace sluice {
namespace {

enum class Mode : uint8_t { kTf, kIdf, kTfIdf };

template <class Tokens, class Key>
Ngrams::Token Lookup(const Tokens& tokens, const Key& key) {
  const auto found = tokens.find(key);
  return found == tokens.end() ? Ngrams::kUnknown : found->second;
}

}  // namespace

Ngrams::Ngrams(const TypedNode& node)
    : shortest_(node.Int("min_gram_length")),
      longest_(node.Int("max_gram_length")),
      most_skipped_(node.Int("max_skip_count")) {
  Require(shortest_ >= 1 && longest_ >= shortest_, "the n-grams have ", shortest_, " to ", longest_,
          " tokens: expected a range from 1 or more");
  Require(most_skipped_ >= 0, "max_skip_count is ", most_skipped_, ": expected 0 or more");
  const auto mode = static_cast<Mode>(node.Choice("mode", {"TF", "IDF", "TFIDF"}));
  counts_repeats_ = mode != Mode::kIdf;

  const auto& columns = node.Get<Ints>("ngram_indexes");
  const auto weights = node.GetOr("weights", std::vector<float>());
  Require(weights.empty() || weights.size() == columns.size(), "weights has ", weights.size(),
          " values: expected ", columns.size());
  std::vector<Ending> endings;
  for (const int64_t column : columns) {
    Require(column >= 0 && column < kMaxElements, "ngram_indexes has ", column,
            ", which is out of range");
    columns_ = std::max(columns_, column + 1);
    endings.push_back({column, mode == Mode::kTf || weights.empty() ? 1 : weights[endings.size()]});
  }
  AddAll(NumberThePool(node), node.Get<Ints>("ngram_counts"), endings);
}

std::vector<Ngrams::Token> Ngrams::NumberThePool(const TypedNode& node) {
  std::vector<Token> pool;
  for (const std::string& text : node.GetOr("pool_strings", std::vector<std::string>()))
    pool.push_back(strings_.try_emplace(text, strings_.size()).first->second);
  for (const int64_t number : node.GetOr("pool_int64s", Ints()))
    pool.push_back(integers_.try_emplace(number, integers_.size()).first->second);
  Require(!has_strings() || !has_integers(), "it has both pool_strings and pool_int64s");
  return pool;
}

// The n-grams of n tokens start at starts[n - 1].
void Ngrams::AddAll(std::span<const Token> pool, const Ints& starts,
                    std::span<const Ending> endings) {
  auto ending = endings.begin();
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t begin = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : std::ssize(pool);
    Require(begin >= 0 && begin <= end && end <= std::ssize(pool) && (end - begin) % length == 0,
            "ngram_counts ", Dims{starts}, " does not cut a pool of ", pool.size(),
            " into whole n-grams");
    for (int64_t at = begin; at < end; at += length) {
      Require(ending != endings.end(), "ngram_indexes has ", endings.size(),
              " values: expected one for each n-gram");
      Add(pool.subspan(at, length), *ending++);
    }
  }
}

void Ngrams::Add(std::span<const Token> ngram, Ending ending) {
  Place place = 0;
  for (const Token token : ngram) {
    const auto [edge, is_new] = edges_.try_emplace(EdgeOf(place, token), endings_.size());
    if (is_new) endings_.emplace_back();
    place = edge->second;
  }
  Require(endings_[place].column == kNoColumn, "the pool has the n-gram of column ", ending.column,
          " twice");
  endings_[place] = ending;
}

Ngrams::Token Ngrams::TokenOf(std::string_view text) const { return Lookup(strings_, text); }
Ngrams::Token Ngrams::TokenOf(int64_t number) const { return Lookup(integers_, number); }

// Counts the n-grams whose tokens lie `step` apart. A single token counts for step 1 alone.
void Ngrams::Count(std::span<const Token> tokens, int64_t step, std::span<float> row) const {
  const int64_t shortest = std::max<int64_t>(shortest_, step > 1 ? 2 : 1);
  for (int64_t first = 0; first < std::ssize(tokens); ++first) {
    Place place = 0;
    for (int64_t length = 1, at = first; length <= longest_ && at < std::ssize(tokens);
         ++length, at += step) {
      const auto edge = edges_.find(EdgeOf(place, tokens[at]));
      if (edge == edges_.end()) break;
      place = edge->second;
      const auto [column, weight] = endings_[place];
      if (length < shortest || column == kNoColumn) continue;
      row[column] = counts_repeats_ ? row[column] + weight : weight;
    }
  }
}

void Ngrams::Weigh(std::span<const Token> tokens, std::span<float> row) const {
  std::ranges::fill(row, 0);
  const int64_t most_skipped = longest_ > 1 ? std::min(most_skipped_, std::ssize(tokens)) : 0;
  for (int64_t step = 1; step <= most_skipped + 1; ++step) Count(tokens, step, row);
}

}  // namespace sluice
