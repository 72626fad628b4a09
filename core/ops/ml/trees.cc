// Tree ensembles. The classifier and the regressor name their nodes by ids; TreeEnsemble, which
// replaces both, by positions.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "core/elementwise/copy.h"
#include "core/ops/ml/attributes.h"
#include "core/ops/ml/families.h"
#include "core/ops/ml/forest.h"

namespace sluice::ml {
namespace {

constexpr int64_t kMostIndices = std::numeric_limits<int32_t>::max();

uint32_t Index(std::string_view attribute, int64_t index, int64_t count) {
  Require(index >= 0 && index < count, "the attribute '", attribute, "' has ", index,
          ", which is out of range: expected 0 or more, and less than ", count);
  return static_cast<uint32_t>(index);
}

std::vector<double> NumbersOf(const TypedNode& node, std::string_view name) {
  const Tensor table = TableOf(node, name);
  Require(kNumbers.contains(table.dtype()), "the attribute '", name, "' is ", table.dtype(),
          ": expected numbers");
  return table.size() == 0 ? std::vector<double>() : ValuesAs<double>(table);
}

std::vector<double> ListOrTensorOf(const TypedNode& node, const std::string& name) {
  std::vector<double> list = NumbersOf(node, name);
  std::vector<double> tensor = NumbersOf(node, name + "_as_tensor");
  Require(list.empty() || tensor.empty(), "it has both '", name, "' and '", name,
          "_as_tensor': expected one");
  return list.empty() ? std::move(tensor) : std::move(list);
}

int64_t TargetsOf(const TypedNode& node) {
  const int64_t targets = node.Int("n_targets");
  Require(targets > 0 && targets <= kMostIndices, "the attribute 'n_targets' is ", targets,
          ": expected 1 to ", kMostIndices);
  return targets;
}

// What both forms say of a node alike.
class Branches {
 public:
  Branches(const TypedNode& node, size_t count)
      : features_(ListOf<int64_t>(node, "nodes_featureids", count)),
        missing_(ListOf<int64_t>(node, "nodes_missing_value_tracks_true")),
        if_true_(ListOf<int64_t>(node, "nodes_truenodeids", count)),
        if_false_(ListOf<int64_t>(node, "nodes_falsenodeids", count)) {
    if (!missing_.empty()) RequireLength("nodes_missing_value_tracks_true", missing_.size(), count);
  }

  // Without its children.
  Trees::Node At(uint32_t entry, Test test) const {
    return {.test = test,
            .missing_is_true = !missing_.empty() && missing_[entry] != 0,
            .feature = Index("nodes_featureids", features_[entry], kMostIndices),
            .run = {entry, 1}};
  }

  int64_t if_true(uint32_t entry) const { return if_true_[entry]; }
  int64_t if_false(uint32_t entry) const { return if_false_[entry]; }

 private:
  std::span<const int64_t> features_;
  std::span<const int64_t> missing_;
  std::span<const int64_t> if_true_;
  std::span<const int64_t> if_false_;
};

// Finds a node's entry in the attributes by its tree's id and its own.
class NodeIds {
 public:
  explicit NodeIds(const TypedNode& node)
      : trees_(ListOf<int64_t>(node, "nodes_treeids")),
        nodes_(ListOf<int64_t>(node, "nodes_nodeids", trees_.size())),
        sorted_(trees_.size()) {
    const auto id_of = [this](uint32_t entry) { return IdOf(entry); };
    std::iota(sorted_.begin(), sorted_.end(), 0);
    if (!std::ranges::is_sorted(sorted_, {}, id_of)) std::ranges::sort(sorted_, {}, id_of);
    if (const auto twin = std::ranges::adjacent_find(sorted_, {}, id_of); twin != sorted_.end())
      Invalid("tree ", trees_[*twin], " has the node ", nodes_[*twin], " twice");
  }

  uint32_t size() const { return sorted_.size(); }
  int64_t TreeOf(uint32_t entry) const { return trees_[entry]; }

  // Most converters number a tree's nodes in order, so it first looks where `near` suggests.
  uint32_t Find(std::string_view attribute, int64_t tree, int64_t node, uint32_t near) const {
    const Id id = {tree, node};
    if (near < size()) {
      const uint32_t guess =
          near + static_cast<uint32_t>(node) - static_cast<uint32_t>(nodes_[near]);
      if (guess < size() && IdOf(guess) == id) return guess;
    }
    const auto found =
        std::ranges::lower_bound(sorted_, id, {}, [this](uint32_t entry) { return IdOf(entry); });
    Require(found != sorted_.end() && IdOf(*found) == id, "the attribute '", attribute, "' has ",
            node, ", which is out of range: tree ", tree, " has no such node");
    return *found;
  }

  // The first node of each tree.
  std::vector<uint32_t> Roots() const {
    std::vector<uint32_t> roots;
    std::unordered_set<int64_t> seen;
    for (uint32_t entry = 0; entry < size(); ++entry) {
      if (seen.insert(trees_[entry]).second) roots.push_back(entry);
    }
    return roots;
  }

 private:
  using Id = std::pair<int64_t, int64_t>;

  Id IdOf(uint32_t entry) const { return {trees_[entry], nodes_[entry]}; }

  std::span<const int64_t> trees_;
  std::span<const int64_t> nodes_;
  std::vector<uint32_t> sorted_;
};

Test TestNamed(std::string_view name) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT",
                                       "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"});
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    Invalid("the attribute 'nodes_modes' has '", name, "': expected one of ",
            absl::StrJoin(kNames, ", "));
  }
  return static_cast<Test>(found - kNames.begin());
}

struct LeafWeight {
  uint32_t leaf = 0;
  Weight weight;
};

// Trees that are named by ids, with their weights still apart.
struct TreesAndWeights {
  Trees trees;
  std::vector<LeafWeight> weights;

  void DropWeightsOf(uint32_t target) {
    std::erase_if(weights, [&](const LeafWeight& each) { return each.weight.target == target; });
  }

  // Most leaves of a random forest speak for one class, and list the others with zeros.
  void DropZeros() {
    std::erase_if(weights, [](const LeafWeight& each) { return each.weight.value == 0; });
  }

  Forest Compile() && {
    if (!std::ranges::is_sorted(weights, {}, &LeafWeight::leaf))
      std::ranges::stable_sort(weights, {}, &LeafWeight::leaf);
    for (const auto& [leaf, weight] : weights) {
      // Old converters gave weights to branches too.
      if (trees.nodes[leaf].test != Test::kLeaf) continue;
      Run& run = trees.nodes[leaf].run;
      if (run.count++ == 0) run.first = trees.weights.size();
      trees.weights.push_back(weight);
    }
    return CompileForest(std::move(trees));
  }
};

// `prefix` starts the names of the attributes that hold the weights.
TreesAndWeights ReadByIds(const TypedNode& node, const std::string& prefix, int64_t targets) {
  const NodeIds ids(node);
  const Branches branches(node, ids.size());
  const auto modes = ListOf<std::string>(node, "nodes_modes", ids.size());
  Trees trees = {.nodes = std::vector<Trees::Node>(ids.size()),
                 .roots = ids.Roots(),
                 .values = ListOrTensorOf(node, "nodes_values")};
  RequireLength("nodes_values", trees.values.size(), ids.size());
  for (uint32_t entry = 0; entry < ids.size(); ++entry) {
    const Test test = TestNamed(modes[entry]);
    if (test == Test::kLeaf) continue;
    Trees::Node& branch = trees.nodes[entry] = branches.At(entry, test);
    const int64_t tree = ids.TreeOf(entry);
    branch.if_true = ids.Find("nodes_truenodeids", tree, branches.if_true(entry), entry);
    branch.if_false = ids.Find("nodes_falsenodeids", tree, branches.if_false(entry), entry);
  }

  const std::string targets_name = prefix + "_ids";
  const std::string nodes_name = prefix + "_nodeids";
  const auto target_ids = ListOf<int64_t>(node, targets_name);
  const auto node_ids = ListOf<int64_t>(node, nodes_name, target_ids.size());
  const auto tree_ids = ListOf<int64_t>(node, prefix + "_treeids", target_ids.size());
  const std::vector<double> values = ListOrTensorOf(node, prefix + "_weights");
  RequireLength(prefix + "_weights", values.size(), target_ids.size());
  std::vector<LeafWeight> weights;
  uint32_t leaf = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    leaf = ids.Find(nodes_name, tree_ids[i], node_ids[i], leaf);
    // Adding 0 clears the sign of a zero, for Scoring::skips_unscored.
    weights.push_back({leaf, {values[i] + 0.0, Index(targets_name, target_ids[i], targets)}});
  }
  return {std::move(trees), std::move(weights)};
}

Ensemble PrepareRegressor(const TypedNode& node) {
  const int64_t targets = TargetsOf(node);
  std::vector<double> base = ListOrTensorOf(node, "base_values");
  if (!base.empty()) RequireLength("base_values", base.size(), targets);
  TreesAndWeights read = ReadByIds(node, "target", targets);
  read.trees.aggregate =
      static_cast<Aggregate>(node.Choice("aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"}));
  return {.forest = std::move(read).Compile(),
          .base = std::move(base),
          .scoring = Scoring::OfColumns(targets, TransformOf(node))};
}

bool NoneIsNegative(std::span<const LeafWeight> weights) {
  return std::ranges::none_of(weights,
                              [](const LeafWeight& each) { return each.weight.value < 0; });
}

// ONNX Runtime gives these in place of a model's own integers, in forms that it does not expect.
Tensor ZeroAndOne() { return VectorOf(Ints{0, 1}); }

// The standard does not say how two classes are scored, so these are ONNX Runtime's rules.
// Converters write the first form: one score for the second class, filed under the first.
void ScoreTwoClasses(Transform transform, TreesAndWeights& read, Ensemble& ensemble) {
  std::array<bool, 2> has_weights = {};
  for (const LeafWeight& each : read.weights) has_weights[each.weight.target] = true;
  const bool has_one_score = has_weights[0] != has_weights[1];
  const bool is_probability = has_one_score && NoneIsNegative(read.weights);
  const float threshold = is_probability ? 0.5F : 0.0F;
  std::vector<double>& base = ensemble.base;
  Scoring& scoring = ensemble.scoring;
  if (!has_one_score && ensemble.labels.dtype() == DType::kInt64) ensemble.labels = ZeroAndOne();

  if (!has_weights[1] && base.size() < 2) {
    scoring = Scoring::Mirrored(is_probability ? Mirror::kComplement : Mirror::kNegation, transform,
                                threshold);
    return;
  }
  if (has_weights[1] && base.size() == 2) read.DropWeightsOf(1);
  if (has_weights[0] && has_weights[1] && base.size() == 2) {
    base = {base[1]};
    scoring = {.mirror = Mirror::kNegation, .transform = transform, .threshold = {{0, threshold}}};
    return;
  }
  for (size_t target = 0; target < base.size(); ++target) {
    if (!has_weights[target]) base[target] = 0;
  }
  scoring.threshold = {has_weights[1] ? 1 : 0, threshold};
}

Ensemble PrepareClassifier(const TypedNode& node) {
  Ensemble ensemble;
  ensemble.base = ListOrTensorOf(node, "base_values");
  ensemble.labels = OneTableOf(node, {"classlabels_int64s", "classlabels_strings"});
  const int64_t classes = ensemble.labels.size();
  if (ensemble.base.size() > (classes == 2 ? 1 : 0))
    RequireLength("base_values", ensemble.base.size(), classes);
  TreesAndWeights read = ReadByIds(node, "class", classes);
  ensemble.scoring = Scoring::OfColumns(classes, TransformOf(node));
  if (classes == 2) {
    ScoreTwoClasses(TransformOf(node), read, ensemble);
  } else if (classes == 1 && ensemble.labels.dtype() == DType::kInt64) {
    ensemble.labels = ZeroAndOne();
    ensemble.scoring.threshold = Scoring::Threshold();
  } else {
    ensemble.scoring.skips_unscored = ensemble.base.empty() && !NoneIsNegative(read.weights);
  }
  if (!ensemble.scoring.skips_unscored) read.DropZeros();
  ensemble.forest = std::move(read).Compile();
  return ensemble;
}

// A NaN ends each set.
void AddSets(const std::vector<double>& members, Trees& trees) {
  auto next = members.begin();
  for (Trees::Node& branch : trees.nodes) {
    if (branch.test != Test::kMember) continue;
    Require(next != members.end(),
            "the attribute 'membership_values' has too few sets: expected one for each node of "
            "the mode BRANCH_MEMBER");
    const auto end = std::find_if(next, members.end(), [](double x) { return std::isnan(x); });
    branch.run = trees.AddValues({next, end});
    next = end == members.end() ? end : end + 1;
  }
  Require(next == members.end(), "the attribute 'membership_values' has too many sets");
}

template <class Enum>
Enum EnumOf(std::string_view attribute, int64_t number, Enum last) {
  return static_cast<Enum>(Index(attribute, number, static_cast<int64_t>(last) + 1));
}

Ensemble PrepareEnsemble(const TypedNode& node) {
  Trees trees = {
      .values = NumbersOf(node, "nodes_splits"),
      .aggregate = EnumOf("aggregate_function", node.Int("aggregate_function"), Aggregate::kMax)};
  const uint32_t count = trees.values.size();
  const int64_t targets = TargetsOf(node);
  const Branches branches(node, count);
  const Tensor& modes = node.Get<Tensor>("nodes_modes");
  Require(modes.dtype() == DType::kUint8, "the attribute 'nodes_modes' is ", modes.dtype(),
          ": expected uint8");
  RequireLength("nodes_modes", modes.size(), count);
  const auto true_is_leaf = ListOf<int64_t>(node, "nodes_trueleafs", count);
  const auto false_is_leaf = ListOf<int64_t>(node, "nodes_falseleafs", count);
  const std::vector<double> weights = NumbersOf(node, "leaf_weights");
  const auto target_ids = ListOf<int64_t>(node, "leaf_targetids", weights.size());

  // The leaves come after the branches.
  const auto child = [&](std::string_view attribute, int64_t index, int64_t is_leaf) {
    return is_leaf != 0 ? count + Index(attribute, index, std::ssize(weights))
                        : Index(attribute, index, count);
  };
  for (uint32_t entry = 0; entry < count; ++entry) {
    const Test test = EnumOf("nodes_modes", modes.data<uint8_t>()[entry], Test::kMember);
    Trees::Node& branch = trees.nodes.emplace_back(branches.At(entry, test));
    branch.if_true = child("nodes_truenodeids", branches.if_true(entry), true_is_leaf[entry]);
    branch.if_false = child("nodes_falsenodeids", branches.if_false(entry), false_is_leaf[entry]);
  }
  AddSets(NumbersOf(node, "membership_values"), trees);
  for (uint32_t leaf = 0; leaf < weights.size(); ++leaf) {
    trees.nodes.push_back({.run = {leaf, 1}});
    trees.weights.push_back({weights[leaf], Index("leaf_targetids", target_ids[leaf], targets)});
  }
  for (const int64_t root : ListOf<int64_t>(node, "tree_roots"))
    trees.roots.push_back(Index("tree_roots", root, count));
  const auto transform = EnumOf("post_transform", node.Int("post_transform"), Transform::kProbit);
  return {.forest = CompileForest(std::move(trees)),
          .scoring = Scoring::OfColumns(targets, transform)};
}

TreeEnsemble Infer(const TypedNode& node, Operand x, DType scores) {
  std::shared_ptr<const Ensemble> ensemble = node.Prepared<Ensemble>();
  const int64_t rows = RowsOf(x);
  Require(x.shape().back() >= ensemble->forest.least_features, "X has ", x.shape().back(),
          " features, but a tree reads feature ", ensemble->forest.least_features - 1);
  Outputs outputs;
  if (ensemble->labels.size() > 0) outputs.push_back({ensemble->labels.dtype(), {rows}});
  outputs.push_back({scores, {rows, ensemble->scoring.final_columns()}});
  return {.outputs = std::move(outputs), .features = x, .ensemble = std::move(ensemble)};
}

TreeEnsemble InferFloat32(const TypedNode& node, Operand x) {
  return Infer(node, x, DType::kFloat32);
}

TreeEnsemble InferSameType(const TypedNode& node, Operand x) { return Infer(node, x, x.dtype()); }

OpDefinition& WithNodesByIds(OpDefinition& op) {
  WithAttributes(op, AttributeKind::kInts,
                 {"nodes_treeids", "nodes_nodeids", "nodes_featureids", "nodes_truenodeids",
                  "nodes_falsenodeids", "nodes_missing_value_tracks_true"});
  WithAttributes(op, AttributeKind::kFloats, {"base_values", "nodes_values", "nodes_hitrates"});
  WithAttributes(op, AttributeKind::kTensor,
                 {"base_values_as_tensor", "nodes_values_as_tensor", "nodes_hitrates_as_tensor"});
  return op.Attribute("nodes_modes", AttributeKind::kStrings).Rule(InferFloat32);
}

}  // namespace

void DefineTrees(OpRegistry& ops) {
  OpDefinition& classifier = WithNodesByIds(ops.Define("ai.onnx.ml.TreeEnsembleClassifier"));
  Classifier(classifier, kFeatureTypes, "classlabels_int64s");
  WithAttributes(classifier, AttributeKind::kInts, {"class_treeids", "class_nodeids", "class_ids"})
      .Attribute("class_weights", AttributeKind::kFloats)
      .Attribute("class_weights_as_tensor", AttributeKind::kTensor)
      .Prepare(PrepareClassifier);

  WithAttributes(WithNodesByIds(ops.Define("ai.onnx.ml.TreeEnsembleRegressor")),
                 AttributeKind::kInts, {"target_treeids", "target_nodeids", "target_ids"})
      .Input("X", kFeatureTypes)
      .Output("Y", DType::kFloat32)
      .Attribute("target_weights", AttributeKind::kFloats)
      .Attribute("target_weights_as_tensor", AttributeKind::kTensor)
      .Attribute("n_targets", AttributeKind::kInt)
      .Attribute("aggregate_function", "SUM")
      .Attribute("post_transform", "NONE")
      .Prepare(PrepareRegressor);

  OpDefinition& ensemble = ops.Define("ai.onnx.ml.TreeEnsemble");
  WithAttributes(ensemble, AttributeKind::kInts,
                 {"tree_roots", "nodes_featureids", "nodes_truenodeids", "nodes_falsenodeids",
                  "nodes_trueleafs", "nodes_falseleafs", "leaf_targetids"},
                 kRequired);
  WithAttributes(ensemble, AttributeKind::kTensor, {"nodes_modes", "nodes_splits", "leaf_weights"},
                 kRequired);
  WithAttributes(ensemble, AttributeKind::kTensor, {"membership_values", "nodes_hitrates"})
      .Input("X", DTypeSet{DType::kFloat16, DType::kFloat32, DType::kFloat64})
      .Output("Y")
      .Attribute("nodes_missing_value_tracks_true", AttributeKind::kInts)
      .Attribute("n_targets", AttributeKind::kInt)
      .Attribute("aggregate_function", 1)
      .Attribute("post_transform", 0)
      .Prepare(PrepareEnsemble)
      .Rule(InferSameType);
}

}  // namespace sluice::ml
