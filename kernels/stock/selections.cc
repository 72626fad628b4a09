// Ops that sort or filter. For all but TopK, the data decides the size of the result.

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

using Tensors = std::vector<Tensor>;

// A strict order in which NaN comes last.
template <class T>
bool Precedes(T a, T b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

// Fills `best` with the first indices in the order `beats`, of equals the lowest first.
void SelectBest(int64_t count, std::span<int64_t> best,
                absl::FunctionRef<bool(int64_t, int64_t)> beats) {
  std::ranges::partial_sort_copy(
      std::views::iota(int64_t{0}, count), best,
      [&](int64_t a, int64_t b) { return a < b ? !beats(b, a) : beats(a, b); });
}

struct Top {
  int64_t axis;
  int64_t k;
};

Analysis TopKRule(const Op& op) {
  const Top top = {op.Axis(-1), op.has(1) ? op.IntOf(1) : op.Get<int64_t>("k")};
  Shape shape = op.shape(0);
  Require(top.k >= 0 && top.k <= shape[top.axis], "k is ", top.k, ": expected 0 to ",
          shape[top.axis]);
  shape[top.axis] = top.k;
  return {.outputs = {{op.dtype(0), shape}, {DType::kInt64, shape}},
          .cost = {.cycles = 10 * static_cast<double>(op.size(0))},
          .parameters = top};
}

Kernel MakeTopK(KernelBuilder& builder) {
  const auto& top = builder.parameters<Top>();
  builder.Demand(0, WithInnermost(builder.dtype(0), builder.shape(0), top.axis));
  for (const int output : {0, 1}) {
    builder.Produce(
        WithInnermost(builder.result(output).dtype, builder.result(output).shape, top.axis),
        output);
  }
  const int64_t length = builder.shape(0)[top.axis];
  return Visit(kNumberTypes, builder.dtype(0), [&]<class T>(T) -> Kernel {
    return [length, k = top.k, rows = builder.size(0) / length,
            largest = builder.Flag("largest", true)](const Call& call) {
      call.team.ParallelFor(
          rows, {.cycles = 10 * static_cast<double>(length)}, [&](int64_t begin, int64_t end) {
            for (int64_t row = begin; row < end; ++row) {
              const T* values = call.input<T>(0) + row * length;
              const std::span<int64_t> best(call.output<int64_t>(1) + row * k, k);
              SelectBest(length, best, [&](int64_t a, int64_t b) {
                return largest ? Precedes(values[b], values[a]) : Precedes(values[a], values[b]);
              });
              for (int64_t i = 0; i < k; ++i) call.output<T>()[row * k + i] = values[best[i]];
            }
          });
    };
  });
}

Ints TruePlaces(const Tensor& tensor) {
  const Tensor flags = AsContiguous(tensor, DType::kBool);
  Ints places;
  for (int64_t i = 0; i < flags.size(); ++i) {
    if (flags.data<bool>()[i]) places.push_back(i);
  }
  return places;
}

Tensors NonZero(const Op& op, DynamicContext& /*context*/) {
  const Ints places = TruePlaces(op.constant(0));
  const Layout grid = Contiguous(op.dtype(0), op.shape(0));
  const Tensor result = NewTensor(DType::kInt64, {op.rank(0), std::ssize(places)});
  auto* next = result.data<int64_t>();
  for (int64_t axis = 0; axis < op.rank(0); ++axis) {
    for (const int64_t place : places) *next++ = place / grid.strides[axis] % grid.shape[axis];
  }
  return {result};
}

// Input 0 as dense slices along the `axis` attribute, or as single elements if there is none.
class Slices {
 public:
  explicit Slices(const Op& op) : axis_(op.Has("axis") ? op.Axis(0) : 0), data_(op.constant(0)) {
    if (!op.Has("axis"))
      data_ =
          ViewOf(AsContiguous(data_, data_.dtype()), {Contiguous(data_.dtype(), {data_.size()})});
    SerialTeam alone;
    const Tensor moved = NewTensor(Outermost(data_.shape()));
    CopyInto(data_, moved, alone);
    data_ = moved;
  }

  int64_t count() const { return data_.shape()[axis_]; }
  int64_t length() const { return count() == 0 ? 0 : data_.size() / count(); }

  // All the elements, slice by slice.
  Tensor Flat() const { return ViewOf(data_, {Contiguous(data_.dtype(), {data_.size()})}); }

  Tensor Take(const Ints& places) const {
    Shape shape = data_.shape();
    shape[axis_] = std::ssize(places);
    Tensor result = NewTensor(Outermost(shape));
    const int64_t bytes = length() * SizeOf(data_.dtype());
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      Require(places[i] < count(), "the condition selects ", places[i], " of an axis of size ",
              count());
      std::copy_n(data_.data<std::byte>() + places[i] * bytes, bytes,
                  result.data<std::byte>() + i * bytes);
    }
    return result;
  }

 private:
  Layout Outermost(const Shape& shape) const {
    Ints order = Iota(std::ssize(shape));
    std::rotate(order.begin(), order.begin() + axis_, order.begin() + axis_ + 1);
    return Ordered(data_.dtype(), shape, order);
  }

  int64_t axis_;
  Tensor data_;
};

Tensors Compress(const Op& op, DynamicContext& /*context*/) {
  op.RequireType(1, kBools);
  op.RequireRank(1, 1);
  return {Slices(op).Take(TruePlaces(op.constant(1)))};
}

// The slices that are equal to each other, in ascending order of value and of place.
std::vector<Ints> GroupEqual(const Slices& slices, DType dtype) {
  const DType wide = kFloats.contains(dtype)   ? DType::kFloat64
                     : kSigned.contains(dtype) ? DType::kInt64
                                               : DType::kUint64;
  const Tensor values = AsContiguous(slices.Flat(), wide);
  const int64_t length = slices.length();
  const auto precedes = Visit(TypeList<double, int64_t, uint64_t>(), wide, [&]<class T>(T) {
    return std::function<bool(int64_t, int64_t)>([&values, length](int64_t a, int64_t b) {
      const std::span<const T> all = values.values<const T>();
      return std::ranges::lexicographical_compare(all.subspan(a * length, length),
                                                  all.subspan(b * length, length), Precedes<T>);
    });
  });
  CheckAllocation(slices.count() * 64);
  Ints order = Iota(slices.count());
  std::ranges::stable_sort(order, precedes);
  std::vector<Ints> groups;
  for (const int64_t place : order) {
    if (groups.empty() || precedes(groups.back()[0], place)) groups.emplace_back();
    groups.back().push_back(place);
  }
  return groups;
}

Tensors Unique(const Op& op, DynamicContext& /*context*/) {
  const Slices slices(op);
  std::vector<Ints> groups = GroupEqual(slices, op.dtype(0));
  if (!op.Flag("sorted", true))
    std::ranges::sort(groups, {}, [](const Ints& group) { return group[0]; });
  Ints firsts;
  Ints counts;
  Ints group_of(slices.count());
  for (const Ints& group : groups) {
    for (const int64_t place : group) group_of[place] = std::ssize(firsts);
    firsts.push_back(group[0]);
    counts.push_back(std::ssize(group));
  }
  return {slices.Take(firsts), VectorOf(firsts), VectorOf(group_of), VectorOf(counts)};
}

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

Tensors NonMaxSuppression(const Op& op, DynamicContext& /*context*/) {
  op.RequireRank(1, 3);
  const auto [batches, classes, count] = std::array{op.shape(1)[0], op.shape(1)[1], op.shape(1)[2]};
  op.RequireShape(0, {batches, count, 4});
  const std::vector<float> corners = ValuesAs<float>(op.constant(0));
  const std::vector<float> all_scores = ValuesAs<float>(op.constant(1));
  const int64_t limit = op.has(2) ? op.IntOf(2) : 0;
  const auto overlap = static_cast<float>(op.has(3) ? op.NumberOf(3) : 0);
  const auto least_score = static_cast<float>(op.has(4) ? op.NumberOf(4) : -HUGE_VAL);
  const bool centred = op.Flag("center_point_box");

  Ints selected;
  for (int64_t row = 0; count > 0 && row < batches * classes; ++row) {
    const float* scores = &all_scores[row * count];
    Ints candidates = Iota(count);
    std::erase_if(candidates, [&](int64_t box) { return !(scores[box] > least_score); });
    std::ranges::stable_sort(candidates, std::greater(), [&](int64_t box) { return scores[box]; });
    std::vector<Box> kept;
    for (size_t i = 0; i < candidates.size() && std::ssize(kept) < limit; ++i) {
      const Box box = BoxFrom(&corners[(row / classes * count + candidates[i]) * 4], centred);
      if (std::ranges::any_of(
              kept, [&](const Box& other) { return IntersectionOverUnion(box, other) > overlap; }))
        continue;
      kept.push_back(box);
      selected.insert(selected.end(), {row / classes, row % classes, candidates[i]});
    }
  }
  return {ViewOf(VectorOf(selected), {Contiguous(DType::kInt64, {std::ssize(selected) / 3, 3})})};
}

}  // namespace

void AddSelections(Registry& registry) {
  registry.Add({.name = "TopK",
                .inputs = {1, 2},
                .types = kNumbers,
                .rule = TopKRule,
                .stock = MakeTopK,
                .value_inputs = {1},
                .widens = true});
  registry.Add({.name = "NonZero", .dynamic = NonZero});
  registry.Add({.name = "Compress", .inputs = {2}, .dynamic = Compress});
  registry.Add({.name = "Unique", .dynamic = Unique});
  registry.Add({.name = "NonMaxSuppression",
                .inputs = {2, 5},
                .types = {DType::kFloat32},
                .dynamic = NonMaxSuppression});
}

}  // namespace sluice
