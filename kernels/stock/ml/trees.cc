// Walks a Forest. A step waits on two loads, so several walks are taken at once: of several rows
// through one tree or, where rows are few, of one row through several trees.
//
// Each score gets its weights in the order of the trees and in the type of the features. So it is
// the same for any batch and any number of threads, and a tie falls as ONNX Runtime's does.

#include <array>

#include "core/ops/ml/forest.h"
#include "kernels/stock/ml/families.h"
#include "kernels/stock/ml/scores.h"

namespace sluice::ml {
namespace {

constexpr int64_t kLanes = 8;  // As many as there are registers for.
constexpr int64_t kFewRows = 2 * kLanes;

// A block of rows passes through one tree after another. It should stay in the second cache, and
// yet repay fetching each tree.
constexpr int64_t kBlockBytes = 128 << 10;
constexpr int64_t kMostBlockRows = 1024;

using Lanes = std::array<size_t, kLanes>;

// Takes each lane from its node to a leaf, in at most `depth` steps. With kRowEach the lanes' keys
// are interleaved, and otherwise they share one row's.
template <bool kRowEach>
[[gnu::always_inline]] inline void Walk(const Forest::Node* nodes, const Key* keys, uint32_t depth,
                                        Lanes& at) {
  for (size_t columns = 1; depth > 0 && columns != 0; --depth) {
    columns = 0;
#pragma GCC unroll 8
    for (int64_t lane = 0; lane < kLanes; ++lane) {
      const Forest::Node& node = nodes[at[lane]];
      const size_t column = node.column;
      const Key key = keys[kRowEach ? column * kLanes + lane : column];
      at[lane] = size_t{node.next} + (key > node.threshold ? 1 : 0);
      columns |= column;
    }
  }
}

Cost CostOfWalks(const Forest& forest) {
  double steps = 0;
  for (const Forest::Tree& tree : forest.trees) steps += tree.depth + 2;
  return {.cycles = 2 * steps};
}

Estimate EstimateTrees(const TreeEnsemble& op) {
  const Forest& forest = op.ensemble->forest;
  const Cost row = CostOfWalks(forest) + Cost{.cycles = 3.0 * std::ssize(forest.columns)} +
                   CostOfRow(op.ensemble->scoring);
  return {.work = row * op.outputs[0].shape[0]};
}

// T is the type of the features and the scores.
template <class T>
class TreesKernel {
 public:
  TreesKernel(const TreeEnsemble& op, KernelBuilder& builder)
      : ensemble_(op.ensemble),
        features_(builder.Read(op.features, Contiguous(DTypeOf<T>(), op.features.shape()))),
        rows_(op.outputs[0].shape[0]),
        width_(op.features.shape().back()),
        columns_(std::ssize(forest().columns)),
        targets_(ensemble_->scoring.columns),
        walks_(CostOfWalks(forest())) {
    builder.Produce(Contiguous(DTypeOf<T>(), op.outputs.back().shape), op.outputs.size() - 1);
    if (rows_ < kFewRows) {
      builder.Describe("trees, several at once");
      block_rows_ = rows_;
      leaves_ = builder.ReserveScratch(rows_ * padded_trees() * sizeof(uint32_t));
    } else {
      builder.Describe("trees, several rows at once");
      threads_ = builder.team().WidthFor(builder.work());
      const int64_t row_bytes = columns_ * sizeof(Key) + targets_ * sizeof(T);
      const int64_t most = std::clamp(kBlockBytes / row_bytes, kLanes, kMostBlockRows);
      block_rows_ = RoundUp(CeilDiv(rows_, RoundUp(CeilDiv(rows_, most), threads_)), kLanes);
    }
    keys_ = builder.ReserveScratch(threads_ * block_rows_ * columns_ * sizeof(Key));
    sums_ = builder.ReserveScratch(threads_ * block_rows_ * targets_ * sizeof(T));
  }

  void operator()(const Call& call) const {
    if (rows_ < kFewRows) return RunFewRows(call);
    call.team.ForEach(CeilDiv(rows_, block_rows_), threads_,
                      [&](int64_t block, int thread) { RunBlock(call, block, thread); });
  }

 private:
  const Forest& forest() const { return ensemble_->forest; }
  int64_t padded_trees() const { return RoundUp(std::ssize(forest().trees), kLanes); }

  // Threads share the trees, and only note their leaves.
  void RunFewRows(const Call& call) const {
    Key* const keys = reinterpret_cast<Key*>(call.scratch + keys_);
    T* const sums = reinterpret_cast<T*>(call.scratch + sums_);
    uint32_t* const leaves = reinterpret_cast<uint32_t*>(call.scratch + leaves_);
    const Forest::Node* const nodes = forest().nodes.data();
    const std::span<const Forest::Tree> trees = forest().trees;
    const int64_t stride = padded_trees();
    for (int64_t row = 0; row < rows_; ++row) WriteKeys(call, row, keys + row * columns_, 1);

    const int64_t groups = stride / kLanes;
    const Cost each = walks_ * (static_cast<double>(rows_) / std::max<int64_t>(groups, 1));
    call.team.ParallelFor(groups, each, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
        for (int64_t row = 0; row < rows_; ++row) {
          Lanes at;
          uint32_t depth = 0;
#pragma GCC unroll 8
          for (int64_t lane = 0; lane < kLanes; ++lane) {
            const Forest::Tree& tree = trees[std::min<size_t>(first + lane, trees.size() - 1)];
            at[lane] = tree.root;
            depth = std::max(depth, tree.depth);
          }
          Walk<false>(nodes, keys + row * columns_, depth, at);
#pragma GCC unroll 8
          for (int64_t lane = 0; lane < kLanes; ++lane)
            leaves[row * stride + first + lane] = at[lane];
        }
      }
    });

    for (int64_t row = 0; row < rows_; ++row) {
      Start(sums, 1);
      AddLeaves({leaves + row * stride, trees.size()}, sums, 0);
      Finish(call, row, sums);
    }
  }

  void RunBlock(const Call& call, int64_t block, int thread) const {
    Key* const keys =
        reinterpret_cast<Key*>(call.scratch + keys_) + thread * block_rows_ * columns_;
    T* const sums = reinterpret_cast<T*>(call.scratch + sums_) + thread * block_rows_ * targets_;
    const Forest::Node* const nodes = forest().nodes.data();
    const int64_t first = block * block_rows_;
    const int64_t rows = std::min(block_rows_, rows_ - first);
    // The last row fills the lanes that are left over.
    for (int64_t row = 0; row < RoundUp(rows, kLanes); ++row) {
      WriteKeys(call, first + std::min(row, rows - 1),
                keys + (row - row % kLanes) * columns_ + row % kLanes, kLanes);
    }

    Start(sums, rows);
    std::array<uint32_t, kMostBlockRows> leaves;
    for (const Forest::Tree& tree : forest().trees) {
      for (int64_t row = 0; row < rows; row += kLanes) {
        Lanes at;
#pragma GCC unroll 8
        for (size_t& node : at) node = tree.root;
        Walk<true>(nodes, keys + row * columns_, tree.depth, at);
#pragma GCC unroll 8
        for (int64_t lane = 0; lane < kLanes; ++lane) leaves[row + lane] = at[lane];
      }
      AddLeaves(std::span(leaves).first(rows), sums, targets_);
    }
    for (int64_t row = 0; row < rows; ++row) Finish(call, first + row, sums + row * targets_);
  }

  void WriteKeys(const Call& call, int64_t row, Key* keys, int64_t step) const {
    const T* const features = call.input<T>(features_) + row * width_;
    *keys = kLowestKey;
    for (const Forest::Column& column : std::span(forest().columns).subspan(1)) {
      const T feature = features[column.feature];
      keys += step;
      *keys = std::isnan(feature) ? column.if_missing : KeyOf(feature);
    }
  }

  bool TakesExtremes() const {
    return forest().aggregate == Aggregate::kMin || forest().aggregate == Aggregate::kMax;
  }

  // With a value that the first weight replaces.
  void Start(T* sums, int64_t rows) const {
    std::fill_n(sums, rows * targets_,
                TakesExtremes() ? std::numeric_limits<T>::quiet_NaN() : -T{});
  }

  // The scores of each leaf lie `step` beyond those of the one before.
  void AddLeaves(std::span<const uint32_t> leaves, T* sums, int64_t step) const {
    const Forest::Node* const nodes = forest().nodes.data();
    if (forest().has_small_weights) {
      for (const uint32_t leaf : leaves) {
        const Forest::SmallWeight weight = nodes[leaf].small_weight();
        sums[weight.target] += weight.value;
        sums += step;
      }
      return;
    }
    const auto combine_all = [&](const auto& combine) {
      for (const uint32_t leaf : leaves) {
        const Run run = nodes[leaf].run();
        for (const auto& [value, target] : run.of(forest().weights))
          sums[target] = combine(sums[target], static_cast<T>(value));
        sums += step;
      }
    };
    if (!TakesExtremes()) return combine_all(std::plus<T>());
    if (forest().aggregate == Aggregate::kMin)
      return combine_all([](T a, T b) { return a < b ? a : b; });
    combine_all([](T a, T b) { return a > b ? a : b; });
  }

  void Finish(const Call& call, int64_t row, T* sums) const {
    const auto& [forest, base, scoring, labels] = *ensemble_;
    if (TakesExtremes()) {
      std::replace_if(sums, sums + targets_, [](T sum) { return std::isnan(sum); }, 0);
    } else if (forest.aggregate == Aggregate::kAverage && !forest.trees.empty()) {
      for (T& sum : std::span(sums, targets_)) sum /= static_cast<T>(forest.trees.size());
    }
    for (size_t i = 0; i < base.size(); ++i) sums[i] += static_cast<T>(base[i]);
    const size_t scores = call.outputs.size() - 1;
    WriteScores(scoring, sums, call.output<T>(scores) + row * scoring.final_columns());
    if (scores > 0)
      CopyLabel(labels.template data<std::byte>(), ChooseClass(scoring, sums), call.output(0), row);
  }

  std::shared_ptr<const Ensemble> ensemble_;
  Input features_;
  int64_t rows_;
  int64_t width_;
  int64_t columns_;
  int64_t targets_;
  Cost walks_;  // Of one row.
  int threads_ = 1;
  int64_t block_rows_ = 0;

  // Offsets into the scratch memory.
  int64_t keys_ = 0;
  int64_t sums_ = 0;
  int64_t leaves_ = 0;
};

Kernel MakeTrees(const TreeEnsemble& op, KernelBuilder& builder) {
  if (op.features.dtype() == DType::kFloat64) return TreesKernel<double>(op, builder);
  return TreesKernel<float>(op, builder);
}

}  // namespace

void OfferTrees(Backend& backend) {
  backend.Offer<TreeEnsemble>({.name = "trees", .estimate = EstimateTrees, .make = MakeTrees});
}

}  // namespace sluice::ml
