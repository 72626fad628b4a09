// Decision trees in a form that is walked without a branch.
//
// A row's features first become keys: integers in the order of their values. Every kind of test is
// then one or a few steps of the same form, and a walk that has reached its leaf stays there:
//
//   at = nodes[at].next + (keys[nodes[at].column] > nodes[at].threshold);

#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "core/ops/ml/scoring.h"
#include "core/ops/parameters.h"

namespace sluice::ml {

using Key = uint64_t;

// No number has either key.
inline constexpr Key kLowestKey = 0;
inline constexpr Key kHighestKey = std::numeric_limits<Key>::max();

// Of a number that is not NaN. Both zeros have one key.
inline Key KeyOf(double number) {
  const auto bits = std::bit_cast<int64_t>(number + 0.0);
  return static_cast<Key>(bits ^ ((bits >> 63) | std::numeric_limits<int64_t>::min()));
}

// These two are in the order of TreeEnsemble's numbers for them.
enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };
enum class Test : uint8_t {
  kLessOrEqual,
  kLess,
  kGreaterOrEqual,
  kGreater,
  kEqual,
  kNotEqual,
  kMember,
  kLeaf,
};

// What a leaf gives to one score.
struct Weight {
  double value = 0;
  uint32_t target = 0;
};

// A stretch of a list.
struct Run {
  template <class T>
  std::span<const T> of(const std::vector<T>& list) const {
    return {list.data() + first, count};
  }

  uint32_t first = 0;
  uint32_t count = 0;
};

// Trees as a model spells them. Every index is in range, but there may be cycles.
struct Trees {
  struct Node {
    Test test = Test::kLeaf;
    bool missing_is_true = false;
    uint32_t feature = 0;
    uint32_t if_true = 0;
    uint32_t if_false = 0;
    Run run;  // Of a leaf, its weights. Of any other node, its threshold or the members of its set.
  };

  Run AddValues(std::span<const double> more) {
    const Run run = {static_cast<uint32_t>(values.size()), static_cast<uint32_t>(more.size())};
    values.insert(values.end(), more.begin(), more.end());
    return run;
  }

  std::vector<Node> nodes;
  std::vector<uint32_t> roots;
  std::vector<double> values;
  std::vector<Weight> weights;
  Aggregate aggregate = Aggregate::kSum;
};

struct Forest {
  // Where a key comes from. Column 0 stands for no feature: its key is always the lowest.
  struct Column {
    uint32_t feature = 0;
    Key if_missing = kLowestKey;
  };

  struct SmallWeight {
    float value = -0.0F;  // Adding this changes nothing.
    uint32_t target = 0;
  };

  // A leaf reads column 0 and is its own `next`, which frees its threshold to hold its weights.
  struct Node {
    SmallWeight small_weight() const { return std::bit_cast<SmallWeight>(threshold); }
    Run run() const { return std::bit_cast<Run>(threshold); }

    Key threshold = 0;
    uint32_t column = 0;
    uint32_t next = 0;
  };

  struct Tree {
    uint32_t root = 0;
    uint32_t depth = 0;  // The steps to its farthest leaf.
  };

  std::vector<Column> columns = {{}};
  std::vector<Node> nodes;
  std::vector<Tree> trees;
  int64_t least_features = 0;
  Aggregate aggregate = Aggregate::kSum;

  // Each leaf has a SmallWeight to be added, or else each has a Run of `weights`.
  bool has_small_weights = false;
  std::vector<Weight> weights;
};

// Refuses a cycle. Takes time and memory in proportion to `trees`, however they share nodes.
Forest CompileForest(Trees trees);

struct Ensemble {
  Forest forest;
  std::vector<double> base;  // Added to the first raw scores, after all the trees.
  Scoring scoring;
  Tensor labels;  // Of a classifier.
};

// A classifier's outputs are its labels and its scores. A regressor has only scores.
struct TreeEnsemble {
  Outputs outputs;
  Operand features;
  std::shared_ptr<const Ensemble> ensemble;
};

}  // namespace sluice::ml
