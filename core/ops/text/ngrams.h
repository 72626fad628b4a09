// The n-grams that a TfIdfVectorizer counts, as a trie over numbered tokens.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/ops/typed_node.h"

namespace sluice {

class Ngrams {
 public:
  using Token = int32_t;
  static constexpr Token kUnknown = -1;

  // From the node's attributes. Throws Error.
  explicit Ngrams(const TypedNode& node);

  bool has_strings() const { return !strings_.empty(); }
  bool has_integers() const { return !integers_.empty(); }
  int64_t columns() const { return columns_; }

  Token TokenOf(std::string_view text) const;
  Token TokenOf(int64_t number) const;

  // Fills a row of columns().
  void Weigh(std::span<const Token> tokens, std::span<float> row) const;

 private:
  using Place = int32_t;  // In the trie, whose root is 0.
  static constexpr int64_t kNoColumn = -1;

  // What it does to a row, if an n-gram ends there.
  struct Ending {
    int64_t column = kNoColumn;
    float weight = 1;
  };

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  static uint64_t EdgeOf(Place from, Token token) {
    return static_cast<uint64_t>(from) << 32 | static_cast<uint32_t>(token);
  }

  std::vector<Token> NumberThePool(const TypedNode& node);
  void AddAll(std::span<const Token> pool, const Ints& starts, std::span<const Ending> endings);
  void Add(std::span<const Token> ngram, Ending ending);
  void Count(std::span<const Token> tokens, int64_t step, std::span<float> row) const;

  std::unordered_map<std::string, Token, TextHash, std::equal_to<>> strings_;
  std::unordered_map<int64_t, Token> integers_;
  std::unordered_map<uint64_t, Place> edges_;
  std::vector<Ending> endings_ = {Ending{kNoColumn, 1}};  // By place.
  int64_t columns_ = 0;
  int64_t shortest_;
  int64_t longest_;
  int64_t most_skipped_;
  bool counts_repeats_;
};

}  // namespace sluice
