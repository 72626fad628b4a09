// The parameters of the ops that look categories up, and of those that read or make maps.

#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>

#include "core/ops/parameters.h"
#include "core/tensor/boxed.h"

namespace sluice::ml {

// Finds the position of a string or a number in a list of them.
class Vocabulary {
 public:
  enum class Repeats : uint8_t { kFirstWins, kLastWins, kRefused };

  Vocabulary(Tensor words, Repeats repeats);

  // What a word is found as: kString, kFloat64 or kInt64.
  static DType KindOf(DType dtype);
  DType kind() const { return KindOf(words_.dtype()); }

  int64_t size() const { return size_; }

  // These give size() for a word that it lacks. A NaN finds a NaN, and among integers a float
  // loses its fraction.
  int64_t Find(Text word) const;
  int64_t Find(int64_t word) const;
  int64_t Find(double word) const;

 private:
  Tensor words_;
  int64_t size_;
  std::unordered_map<std::string_view, int64_t> strings_;
  std::unordered_map<int64_t, int64_t> numbers_;  // Floats go by their bits.
};

struct Dictionary {
  Vocabulary keys;
  Tensor values;
  Tensor fallback;  // One element, for any other key.
};

struct Translate {
  Outputs outputs;
  Operand keys;
  std::shared_ptr<const Dictionary> dictionary;
};

struct OneHotEncode {
  Outputs outputs;
  Operand words;
  std::shared_ptr<const Vocabulary> categories;
  bool allows_unknown = true;
};

// A row with each value of a map at its key's position.
struct VectorizeMap {
  Tensor keys;
  Tensor values;
  std::shared_ptr<const Vocabulary> vocabulary;
};

// A row of a map's values: in the order of their keys or, given a width, at their keys.
struct CastMap {
  Tensor keys;
  Tensor values;
  DType to = DType::kFloat32;
  std::optional<int64_t> width;
};

// A map from labels to scores for each row.
struct ZipMap {
  Operand scores;
  std::shared_ptr<const Tensor> labels;
};

}  // namespace sluice::ml
