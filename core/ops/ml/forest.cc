#include "core/ops/ml/forest.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace sluice::ml {
namespace {

// A subtree whose nodes are all in place, but for its top. Siblings must lie side by side, so each
// parent places a copy of that.
struct Subtree {
  Forest::Node top;
  uint32_t depth = 0;
};

bool Adds(Aggregate aggregate) {
  return aggregate == Aggregate::kSum || aggregate == Aggregate::kAverage;
}

bool HasSmallWeights(const Trees& trees) {
  const auto is_float = [](const Weight& weight) {
    return std::abs(weight.value) <= std::numeric_limits<float>::max() &&
           static_cast<float>(weight.value) == weight.value;
  };
  const auto has_many = [](const Trees::Node& node) {
    return node.test == Test::kLeaf && node.run.count > 1;
  };
  return Adds(trees.aggregate) && std::ranges::all_of(trees.weights, is_float) &&
         std::ranges::none_of(trees.nodes, has_many);
}

// Converters spell a set of categories as a chain of tests for equality, which share their true
// child. Each chain becomes one test of membership, and its other nodes unused leaves.
void MergeChains(Trees& trees) {
  std::vector<Trees::Node>& nodes = trees.nodes;
  std::vector<uint32_t> parents(nodes.size());
  for (const uint32_t root : trees.roots) ++parents[root];
  for (const Trees::Node& node : nodes) {
    if (node.test == Test::kLeaf) continue;
    ++parents[node.if_true];
    ++parents[node.if_false];
  }
  std::vector<bool> continues(nodes.size());  // Its only parent's chain.
  for (const Trees::Node& node : nodes) {
    if (node.test != Test::kEqual || parents[node.if_false] != 1) continue;
    const Trees::Node& next = nodes[node.if_false];
    continues[node.if_false] =
        next.test == Test::kEqual && next.feature == node.feature && next.if_true == node.if_true;
  }
  for (size_t index = 0; index < nodes.size(); ++index) {
    Trees::Node& head = nodes[index];
    if (head.test != Test::kEqual || continues[index] || !continues[head.if_false]) continue;
    std::vector<double> members = {trees.values[head.run.first]};
    while (continues[head.if_false]) {
      const Trees::Node link = std::exchange(nodes[head.if_false], {});
      members.push_back(trees.values[link.run.first]);
      head.missing_is_true |= link.missing_is_true;
      head.if_false = link.if_false;
    }
    head.test = Test::kMember;
    head.run = trees.AddValues(members);
  }
}

class Compiler {
 public:
  explicit Compiler(Trees trees)
      : trees_(std::move(trees)), states_(trees_.nodes.size()), subtrees_(trees_.nodes.size()) {}

  Forest Compile() && {
    forest_.aggregate = trees_.aggregate;
    forest_.has_small_weights = HasSmallWeights(trees_);
    forest_.nodes.reserve(trees_.nodes.size());
    for (const uint32_t root : trees_.roots) {
      CompileFrom(root);
      forest_.trees.push_back({Place(subtrees_[root]), subtrees_[root].depth});
    }
    for (uint32_t unreached = 0; unreached < states_.size(); ++unreached) CompileFrom(unreached);
    if (!forest_.has_small_weights) forest_.weights = std::move(trees_.weights);
    return std::move(forest_);
  }

 private:
  enum class State : uint8_t { kNew, kOnPath, kDone };

  // Children first. It does not recurse, since a tree may be as deep as its file is long.
  void CompileFrom(uint32_t root) {
    if (states_[root] == State::kDone) return;
    std::vector<uint32_t> path = {root};
    while (!path.empty()) {
      const uint32_t index = path.back();
      const Trees::Node& node = trees_.nodes[index];
      states_[index] = State::kOnPath;
      if (node.test != Test::kLeaf) {
        const uint32_t child = states_[node.if_true] != State::kDone ? node.if_true : node.if_false;
        Require(states_[child] != State::kOnPath, "a tree has a cycle through entry ", child,
                " of the attributes nodes_*");
        if (states_[child] == State::kNew) {
          path.push_back(child);
          continue;
        }
      }
      subtrees_[index] = node.test == Test::kLeaf ? Leaf(node) : Branch(node);
      states_[index] = State::kDone;
      path.pop_back();
    }
  }

  Subtree Leaf(const Trees::Node& leaf) const {
    if (!forest_.has_small_weights) return {{.threshold = std::bit_cast<Key>(leaf.run)}};
    Forest::SmallWeight small;
    for (const Weight& only : leaf.run.of(trees_.weights))
      small = {static_cast<float>(only.value), only.target};
    return {{.threshold = std::bit_cast<Key>(small)}};
  }

  Subtree Branch(const Trees::Node& node) {
    const std::span<const double> values = node.run.of(trees_.values);
    const Subtree& yes = subtrees_[node.if_true];
    const Subtree& no = subtrees_[node.if_false];
    if (node.test == Test::kNotEqual) return Membership(node.feature, values, false, no, yes);
    if (node.test == Test::kEqual || node.test == Test::kMember || std::isnan(values[0]))
      return Membership(node.feature, values, node.missing_is_true, yes, no);

    const bool true_is_above = node.test == Test::kGreater || node.test == Test::kGreaterOrEqual;
    const bool equal_is_above = node.test == Test::kLess || node.test == Test::kGreaterOrEqual;
    const uint32_t column =
        ColumnOf(node.feature, node.missing_is_true == true_is_above ? kHighestKey : kLowestKey);
    const Key threshold = KeyOf(values[0]) - (equal_is_above ? 1 : 0);
    return true_is_above ? Fork(column, threshold, no, yes) : Fork(column, threshold, yes, no);
  }

  Subtree Membership(uint32_t feature, std::span<const double> members, bool has_missing,
                     const Subtree& inside, const Subtree& outside) {
    std::vector<Key> keys;
    for (const double member : members) {
      if (!std::isnan(member)) keys.push_back(KeyOf(member));
    }
    if (has_missing) keys.push_back(kHighestKey);
    std::ranges::sort(keys);
    return Search(ColumnOf(feature, kHighestKey), keys, inside, outside);
  }

  // A binary search for the one key that may match, and then a step on each side of it.
  Subtree Search(uint32_t column, std::span<const Key> keys, const Subtree& inside,
                 const Subtree& outside) {
    if (keys.empty()) return outside;
    if (keys.size() == 1)
      return Fork(column, keys[0] - 1, outside, Fork(column, keys[0], inside, outside));
    const size_t half = keys.size() / 2;
    const Subtree lower = Search(column, keys.first(half), inside, outside);
    const Subtree upper = Search(column, keys.subspan(half), inside, outside);
    return Fork(column, keys[half - 1], lower, upper);
  }

  Subtree Fork(uint32_t column, Key threshold, const Subtree& up_to, const Subtree& above) {
    const uint32_t next = Place(up_to);
    Place(above);
    return {{threshold, column, next}, 1 + std::max(up_to.depth, above.depth)};
  }

  uint32_t Place(const Subtree& subtree) {
    Require(forest_.nodes.size() < std::numeric_limits<int32_t>::max(), "the trees are too large");
    const auto place = static_cast<uint32_t>(forest_.nodes.size());
    forest_.nodes.push_back(subtree.top);
    if (subtree.depth == 0) forest_.nodes.back().next = place;
    return place;
  }

  uint32_t ColumnOf(uint32_t feature, Key if_missing) {
    const auto [found, is_new] =
        columns_.try_emplace(uint64_t{feature} * 2 + (if_missing & 1), forest_.columns.size());
    if (is_new) {
      forest_.columns.push_back({feature, if_missing});
      forest_.least_features = std::max(forest_.least_features, int64_t{feature} + 1);
    }
    return found->second;
  }

  Trees trees_;
  std::vector<State> states_;
  std::vector<Subtree> subtrees_;
  std::unordered_map<uint64_t, uint32_t> columns_;
  Forest forest_;
};

}  // namespace

Forest CompileForest(Trees trees) {
  MergeChains(trees);
  return Compiler(std::move(trees)).Compile();
}

}  // namespace sluice::ml
