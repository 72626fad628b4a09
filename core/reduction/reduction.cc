#include "core/reduction/reduction.h"

#include <bit>
#include <cstdlib>

#include "core/iterator/tile.h"
#include "core/tensor/storage.h"
#include "core/threading/per_thread.h"

namespace sluice {
namespace {

constexpr int64_t kLeafElements = 8192;
constexpr int64_t kGatheredLeafElements = 2048;  // With its source, it fits the first-level cache.
constexpr int64_t kLinesAcross = 8;              // Each is a stream for the prefetcher to follow.
constexpr int64_t kFewestLeaves = 16;            // For the threads to share.
constexpr int64_t kMostLengthening = 16;
constexpr int64_t kShortLine = 16;
constexpr int64_t kLongestJoinedLine = 256;  // Copying a longer one costs more than a leaf does.
constexpr int64_t kLargestElement = 8;
constexpr double kLeafCycles = 150;

struct Range {
  int64_t begin;
  int64_t end;

  int64_t middle() const { return begin + (end - begin) / 2; }
};

// Part `index` of `parts`, a power of two, as the tree divides its leaves.
Range Subtree(Range leaves, int64_t index, int64_t parts) {
  for (int64_t bit = parts / 2; bit > 0; bit /= 2) {
    ((index & bit) != 0 ? leaves.begin : leaves.end) = leaves.middle();
  }
  return leaves;
}

LoopNest InTiles(LoopNest loops, int64_t tile) {
  loops[0] = InTilesOf(loops[0], tile);
  return loops;
}

}  // namespace

// One thread's buffers, and its place in the nest of groups.
class Reduction::Worker {
 public:
  Worker(const Reduction& plan, const void* input, int64_t group)
      : plan_(plan),
        input_(static_cast<const std::byte*>(input)),
        group_(plan.group_loops_, 2, group),
        gathered_(
            TileBuffer(2 * kLeafBytes + (TreeHeight(plan) + 2) * plan.width_ * kLargestElement)),
        converted_(gathered_ + kLeafBytes),
        stack_(converted_ + kLeafBytes) {}

  void NextGroup() { group_.Advance(); }
  int64_t results_bytes() const { return plan_.width_ * plan_.accumulator_size_; }

  // Returns the group's results over some of its leaves.
  std::byte* Fold(Range leaves) {
    if (leaves.begin == leaves.end) {
      plan_.folds_.across({.length = width()}, stack_);
    } else {
      Odometer leaf(plan_.leaf_loops_, 1, leaves.begin);
      FoldTree(leaves, leaf, stack_);
    }
    return stack_;
  }

  void Combine(std::byte* first, int64_t step_to_second) const {
    plan_.folds_.across({first, step_to_second, 2, width()}, first);
  }

  void Store(std::byte* results, void* output) const {
    if (plan_.reducer_ == Reducer::kMean) {
      Visit(kFloatTypes, plan_.accumulator_, [&]<class T>(T) {
        for (T& sum : std::span(reinterpret_cast<T*>(results), width())) {
          sum /= static_cast<T>(plan_.elements_);
        }
      });
    }
    if (plan_.store_.loop != nullptr) {
      results =
          Convert(plan_.store_, {plan_.accumulator_size_, plan_.output_size_}, results, width());
    }
    CopyTile(plan_.output_size_, {1, width()}, results, {0, plan_.output_size_},
             static_cast<std::byte*>(output) + group_.offset(1), {0, plan_.kept_.steps[1]});
  }

 private:
  static constexpr int64_t kLeafBytes = kLeafElements * kLargestElement;

  static int64_t TreeHeight(const Reduction& plan) {
    return std::bit_width(static_cast<uint64_t>(plan.leaves_));
  }

  int64_t width() const {
    return std::min(plan_.width_, plan_.kept_.size - group_.index(0) * plan_.width_);
  }

  void FoldTree(Range leaves, Odometer& leaf, std::byte* results) {
    if (leaves.end - leaves.begin == 1) {
      (plan_.along_ ? plan_.folds_.along : plan_.folds_.across)(Load(leaf), results);
      return leaf.Advance();
    }
    FoldTree({leaves.begin, leaves.middle()}, leaf, results);
    FoldTree({leaves.middle(), leaves.end}, leaf, results + results_bytes());
    Combine(results, results_bytes());
  }

  // The leaf as dense lines of the accumulator's type, in place if it is that already.
  Lines Load(const Odometer& leaf) const {
    TileSize size = {std::min(plan_.depth_, plan_.reduced_.size - leaf.index(0) * plan_.depth_),
                     width()};
    TileSteps steps = {plan_.reduced_.steps[0], plan_.kept_.steps[0]};
    if (plan_.along_) {
      std::swap(size.rows, size.columns);
      std::swap(steps.row, steps.column);
    }
    const bool joins = plan_.joined_ > 1;
    if (joins) {
      size.rows = std::min(plan_.joined_, plan_.outer_.size - leaf.index(1) * plan_.joined_);
      steps.row = plan_.outer_.steps[0];
    }
    const int64_t element = plan_.input_size_;
    Lines lines = {input_ + group_.offset(0) + leaf.offset(0), steps.row, size.rows, size.columns};
    const bool converts = plan_.load_.loop != nullptr;
    if (joins || steps.column != element || (converts && size.rows > 1)) {
      lines.step = size.columns * element;
      CopyTile(element, size, lines.data, steps, gathered_, {lines.step, element});
      lines.data = gathered_;
    }
    if (converts) {
      lines.step = size.columns * plan_.accumulator_size_;
      lines.data = Convert(plan_.load_, {element, plan_.accumulator_size_}, lines.data,
                           size.rows * size.columns);
    }
    return joins ? Lines{lines.data, 0, 1, size.rows * size.columns} : lines;
  }

  std::byte* Convert(TypedFunction cast, std::array<int64_t, 2> sizes, const void* from,
                     int64_t count) const {
    CallFunction(cast, sizes, &from, converted_, count);
    return converted_;
  }

  const Reduction& plan_;
  const std::byte* input_;
  Odometer group_;
  std::byte* gathered_;
  std::byte* converted_;
  std::byte* stack_;  // One set of results for each level of the tree.
};

std::vector<int64_t> AxesInMemoryOrder(const Layout& input, const Layout& output, bool reduced) {
  std::vector<int64_t> axes = AxisOrder(input);
  std::erase_if(axes, [&](int64_t axis) { return (output.shape[axis] == 1) != reduced; });
  return axes;
}

Reduction::Reduction(Reducer reducer, const Layout& input, const Layout& output)
    : reducer_(reducer),
      accumulator_(AccumulatorType(reducer, input.dtype)),
      input_size_(SizeOf(input.dtype)),
      accumulator_size_(SizeOf(accumulator_)),
      output_size_(SizeOf(output.dtype)),
      folds_(FindFolds(reducer, accumulator_)) {
  if (input.dtype != accumulator_) load_ = FindCast(input.dtype, accumulator_);
  if (output.dtype != accumulator_) store_ = FindCast(accumulator_, output.dtype);

  LoopNest reduced = MakeLoopNest({&input, 1}, AxesInMemoryOrder(input, output, true));
  LoopNest kept = MakeLoopNest(std::array{input, output}, AxesInMemoryOrder(input, output, false));
  if (reduced.empty()) reduced.push_back({1, {input_size_}});
  if (kept.empty()) kept.push_back({1, {0, output_size_}});
  reduced_ = reduced[0];
  kept_ = kept[0];

  // Follow memory, unless that would make the lines too short to fill vectors.
  along_ = std::min(reduced_.size, kept_.size) < kShortLine
               ? reduced_.size > kept_.size
               : std::abs(reduced_.steps[0]) <= std::abs(kept_.steps[0]);
  int64_t leaf = kLeafElements;
  if (along_) {
    const bool interleaved = std::abs(kept_.steps[0]) < std::abs(reduced_.steps[0]);
    const int64_t together = interleaved ? std::clamp<int64_t>(kept_.size, 1, kShortLine) : 1;
    if (together == 1 && reduced_.steps[0] != input_size_) leaf = kGatheredLeafElements;
    depth_ = std::clamp<int64_t>(reduced_.size, 1, leaf / together);
    // A long line that is read where it lies needs no buffer, and each step between leaves stalls
    // it.
    if (together == 1 && reduced_.steps[0] == input_size_ && load_.loop == nullptr)
      depth_ *= std::clamp<int64_t>(reduced_.size / (kFewestLeaves * leaf), 1, kMostLengthening);
  } else {
    depth_ = kLinesAcross;
  }
  width_ = std::clamp<int64_t>(kept_.size, 1, std::max<int64_t>(leaf / depth_, 1));

  elements_ = CountIterations(reduced);
  if (along_ && kept_.size == 1 && reduced.size() > 1 && reduced_.size <= kLongestJoinedLine) {
    outer_ = reduced[1];
    joined_ = kGatheredLeafElements / depth_;
    reduced[1] = InTilesOf(outer_, joined_);
  }
  leaf_loops_ = InTiles(std::move(reduced), depth_);
  group_loops_ = InTiles(std::move(kept), width_);
  leaves_ = CountIterations(leaf_loops_);
  groups_ = CountIterations(group_loops_);
  const bool dense =
      (along_ ? reduced_ : kept_).steps[0] == input_size_ && load_.loop == nullptr && joined_ == 1;
  group_cost_ = Cost{dense ? 0.0 : 0.5, static_cast<double>(input_size_) / 2} *
                static_cast<double>(elements_ * width_);
  group_cost_.cycles += kLeafCycles * static_cast<double>(leaves_);
}

void Reduction::Run(const void* input, void* output, Team& team) const {
  const Range all = {0, leaves_};
  const int threads = team.WidthFor(cost());
  int64_t parts = 1;
  while (threads > 1 && groups_ * parts < int64_t{4} * threads && 2 * parts <= leaves_) parts *= 2;

  if (parts == 1) {
    return team.ParallelFor(groups_, group_cost_, [&](int64_t begin, int64_t end) {
      Worker worker(*this, input, begin);
      for (int64_t group = begin; group < end; ++group, worker.NextGroup()) {
        worker.Store(worker.Fold(all), output);
      }
    });
  }

  // Too few groups to share out, so threads take subtrees and this one finishes each tree.
  const int64_t bytes = width_ * accumulator_size_;
  auto& storage = PerThread<std::vector<std::byte>, Reduction>();
  storage.resize(std::max<size_t>(storage.size(), groups_ * parts * bytes));
  std::byte* const subtotals = storage.data();
  team.ForEach(groups_ * parts, threads, [&](int64_t piece, int) {
    Worker worker(*this, input, piece / parts);
    std::copy_n(worker.Fold(Subtree(all, piece % parts, parts)), bytes, subtotals + piece * bytes);
  });
  Worker worker(*this, input, 0);
  for (int64_t group = 0; group < groups_; ++group, worker.NextGroup()) {
    std::byte* const first = subtotals + group * parts * bytes;
    for (int64_t gap = 1; gap < parts; gap *= 2) {
      for (int64_t part = 0; part < parts; part += 2 * gap) {
        worker.Combine(first + part * bytes, gap * bytes);
      }
    }
    worker.Store(first, output);
  }
}

}  // namespace sluice
