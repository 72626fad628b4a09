// Takes boxes by falling score, and drops each that overlaps one already taken.

#include <algorithm>
#include <array>
#include <functional>

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/selection/kernels.h"

namespace sluice {
namespace {

constexpr int64_t kNumbersPerBox = 4;

struct Box {
  std::array<float, 2> low;
  std::array<float, 2> high;

  float Area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
};

Box BoxFrom(const float* numbers, bool centred) {
  Box box = {};
  for (int axis = 0; axis < 2; ++axis) {
    const float a = centred ? numbers[axis] - numbers[axis + 2] / 2 : numbers[axis];
    const float b = centred ? numbers[axis] + numbers[axis + 2] / 2 : numbers[axis + 2];
    box.low[axis] = std::min(a, b);
    box.high[axis] = std::max(a, b);
  }
  return box;
}

float IntersectionOverUnion(const Box& a, const Box& b) {
  float shared = 1;
  for (int axis = 0; axis < 2; ++axis) {
    shared *=
        std::max(0.0F, std::min(a.high[axis], b.high[axis]) - std::max(a.low[axis], b.low[axis]));
  }
  return shared > 0 ? shared / (a.Area() + b.Area() - shared) : 0;
}

// The indices of the boxes that one class of one image keeps.
Ints Survivors(const ops::NonMaxSuppression& op, const float* boxes,
               std::span<const float> scores) {
  Ints candidates = Iota(std::ssize(scores));
  std::erase_if(candidates, [&](int64_t box) { return !(scores[box] > op.score_threshold); });
  std::ranges::stable_sort(candidates, std::greater(), [&](int64_t box) { return scores[box]; });
  Ints survivors;
  std::vector<Box> kept;
  for (const int64_t candidate : candidates) {
    if (std::ssize(kept) >= op.most_per_class) break;
    const Box box = BoxFrom(boxes + candidate * kNumbersPerBox, op.centred);
    const auto overlaps = [&](const Box& other) {
      return IntersectionOverUnion(box, other) > op.most_overlap;
    };
    if (std::ranges::any_of(kept, overlaps)) continue;
    kept.push_back(box);
    survivors.push_back(candidate);
  }
  return survivors;
}

}  // namespace

std::vector<Tensor> SuppressNonMaxima(const ops::NonMaxSuppression& op,
                                      DynamicContext& /*context*/) {
  const int64_t classes = op.scores.shape()[1];
  const int64_t count = op.scores.shape()[2];
  const std::vector<float> boxes = ValuesAs<float>(op.boxes.values());
  const std::vector<float> scores = ValuesAs<float>(op.scores.values());
  Ints selected;
  for (int64_t row = 0; row * count < std::ssize(scores); ++row) {
    const int64_t image = row / classes;
    for (const int64_t box : Survivors(op, &boxes[image * count * kNumbersPerBox],
                                       std::span(scores).subspan(row * count, count))) {
      selected.insert(selected.end(), {image, row % classes, box});
    }
  }
  return {ViewOf(VectorOf(selected), {Contiguous(DType::kInt64, {std::ssize(selected) / 3, 3})})};
}

}  // namespace sluice
