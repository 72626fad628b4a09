#include "core/reduction/arg_reduction.h"

#include <cmath>
#include <cstdlib>
#include <mutex>

#include "core/reduction/reduction.h"
#include "core/tensor/layout.h"

namespace sluice {
namespace {

constexpr int64_t kWidth = 256;
constexpr Cost kElementCost = {.cycles = 1.5, .bytes = 4};

}  // namespace

// The best so far for each result of one group.
template <class T>
class ArgReduction::Search {
 public:
  // Starts from the group's first elements.
  Search(const ArgReduction& plan, const void* input, const Odometer& group)
      : plan_(plan),
        input_(static_cast<const std::byte*>(input) + group.offset(0)),
        width_(std::min(plan.width_, plan.kept_.size - group.index(0) * plan.width_)) {
    for (int64_t i = 0; i < width_; ++i) best_[i] = {At(i * plan_.kept_.steps[0]), 0};
  }

  void Scan(int64_t begin, int64_t end) {
    const Loop& inner = plan_.reduced_[0];
    Odometer outer(std::span(plan_.reduced_).subspan(1), 2, begin / inner.size);
    for (int64_t first = begin % inner.size; begin < end; first = 0, outer.Advance()) {
      const int64_t last = std::min(inner.size, first + end - begin);
      for (int64_t step = first; step < last; ++step) {
        const int64_t offset = outer.offset(0) + step * inner.steps[0];
        const int64_t index = outer.offset(1) + step * inner.steps[1];
        for (int64_t i = 0; i < width_; ++i) {
          Offer({At(offset + i * plan_.kept_.steps[0]), index}, best_[i]);
        }
      }
      begin += last - first;
    }
  }

  void Merge(const Search& other) {
    for (int64_t i = 0; i < width_; ++i) Offer(other.best_[i], best_[i]);
  }

  void Store(std::byte* output) const {
    for (int64_t i = 0; i < width_; ++i) {
      *reinterpret_cast<int64_t*>(output + i * plan_.kept_.steps[1]) = best_[i].index;
    }
  }

 private:
  struct Candidate {
    T value;
    int64_t index;
  };

  T At(int64_t offset) const { return *reinterpret_cast<const T*>(input_ + offset); }

  // A total order, so that the order of the offers does not matter.
  void Offer(Candidate offer, Candidate& best) const {
    if (plan_.maximum_ ? offer.value < best.value : offer.value > best.value) [[likely]]
      return;
    const bool tied =
        offer.value == best.value || (std::isnan(offer.value) && std::isnan(best.value));
    if (tied ? (offer.index > best.index) == plan_.prefer_last_ : !std::isnan(best.value)) {
      best = offer;
    }
  }

  const ArgReduction& plan_;
  const std::byte* input_;
  int64_t width_;
  std::array<Candidate, kWidth> best_;
};

ArgReduction::ArgReduction(Reducer reducer, bool prefer_last, const Layout& input,
                           const Layout& output)
    : maximum_(reducer == Reducer::kMax),
      prefer_last_(prefer_last),
      dtype_(input.dtype == DType::kBool ? DType::kUint8 : input.dtype) {
  Shape reduced_shape = input.shape;
  for (const int64_t axis : AxesInMemoryOrder(input, output, false)) reduced_shape[axis] = 1;
  Require(Product(reduced_shape) > 0, "an empty axis has no minimum or maximum");
  const Layout index = Contiguous(DType::kUint8, reduced_shape);  // Its offsets are the indices.

  reduced_ = MakeLoopNest(std::array{input, index}, AxesInMemoryOrder(input, output, true));
  groups_ = MakeLoopNest(std::array{input, output}, AxesInMemoryOrder(input, output, false));
  if (reduced_.empty()) reduced_.push_back({1, {0, 0}});
  if (groups_.empty()) groups_.push_back({1, {0, 0}});
  kept_ = groups_[0];
  if (std::abs(kept_.steps[0]) < std::abs(reduced_[0].steps[0])) {
    width_ = std::clamp<int64_t>(kept_.size, 1, kWidth);
  }
  groups_[0] = InTilesOf(kept_, width_);
}

Cost ArgReduction::cost() const {
  return kElementCost *
         static_cast<double>(CountIterations(groups_) * width_ * CountIterations(reduced_));
}

void ArgReduction::Run(const void* input, void* output, Team& team) const {
  const int64_t elements = CountIterations(reduced_);
  const Cost step_cost = kElementCost * static_cast<double>(width_);
  Visit(kNumberTypes, dtype_, [&]<class T>(T) {
    const auto search_groups = [&](int64_t first, int64_t last) {
      Odometer group(groups_, 2, first);
      for (int64_t i = first; i < last; ++i, group.Advance()) {
        Search<T> whole(*this, input, group);
        std::mutex mutex;
        // This loop is the parallel one only when there are too few groups for the outer.
        team.ParallelFor(elements, step_cost, [&](int64_t begin, int64_t end) {
          if (end - begin == elements) return whole.Scan(begin, end);
          Search<T> part(*this, input, group);
          part.Scan(begin, end);
          const std::scoped_lock lock(mutex);
          whole.Merge(part);
        });
        whole.Store(static_cast<std::byte*>(output) + group.offset(1));
      }
    };
    const int64_t groups = CountIterations(groups_);
    if (groups < team.width()) return search_groups(0, groups);
    team.ParallelFor(groups, step_cost * static_cast<double>(elements), search_groups);
  });
}

}  // namespace sluice
