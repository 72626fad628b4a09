// NonZero, Compress and Unique, which keep some of their input's elements.

#include <algorithm>
#include <functional>

#include "core/elementwise/copy.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"
#include "kernels/stock/selection/kernels.h"
#include "kernels/stock/selection/order.h"

namespace sluice {
namespace {

Ints TruePlaces(const Tensor& tensor) {
  const Tensor flags = AsContiguous(tensor, DType::kBool);
  Ints places;
  for (int64_t i = 0; i < flags.size(); ++i) {
    if (flags.data<bool>()[i]) places.push_back(i);
  }
  return places;
}

// The elements of a dense tensor, as they lie in memory.
Tensor Flattened(const Tensor& dense) {
  return ViewOf(dense, {Contiguous(dense.dtype(), {dense.size()})});
}

// A tensor as dense slices along an axis, or as single elements if there is none.
class Slices {
 public:
  Slices(const Tensor& data, std::optional<int64_t> axis) : axis_(axis.value_or(0)) {
    const Tensor source = axis ? data : Flattened(AsContiguous(data, data.dtype()));
    data_ = NewTensor(AxisFirst(source.dtype(), source.shape()));
    SerialTeam alone;
    CopyInto(source, data_, alone);
  }

  int64_t count() const { return data_.shape()[axis_]; }
  int64_t length() const { return count() == 0 ? 0 : data_.size() / count(); }

  // All the elements, slice by slice.
  Tensor Flat() const { return Flattened(data_); }

  Tensor Take(const Ints& places) const {
    Shape shape = data_.shape();
    shape[axis_] = std::ssize(places);
    Tensor result = NewTensor(AxisFirst(data_.dtype(), shape));
    const int64_t bytes = length() * SizeOf(data_.dtype());
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      Require(places[i] < count(), "the condition selects ", places[i], " of an axis of size ",
              count());
      std::copy_n(data_.data<std::byte>() + places[i] * bytes, bytes,
                  result.data<std::byte>() + i * bytes);
    }
    return Owned(std::move(result));
  }

 private:
  Layout AxisFirst(DType dtype, const Shape& shape) const {
    Ints order = Iota(std::ssize(shape));
    std::rotate(order.begin(), order.begin() + axis_, order.begin() + axis_ + 1);
    return Ordered(dtype, shape, order);
  }

  int64_t axis_;
  Tensor data_;
};

// For each string, how many of them come before it.
Tensor RanksOf(const Tensor& strings) {
  const std::vector<std::string_view> all = strings.strings();
  std::vector<std::string_view> sorted = all;
  std::ranges::sort(sorted);
  Ints ranks;
  for (const std::string_view text : all)
    ranks.push_back(std::ranges::lower_bound(sorted, text) - sorted.begin());
  return VectorOf(ranks);
}

// The slices that are equal to each other, in ascending order of value and of place.
std::vector<Ints> GroupEqual(const Slices& slices, DType dtype) {
  const DType wide = kFloats.contains(dtype)   ? DType::kFloat64
                     : kSigned.contains(dtype) ? DType::kInt64
                                               : DType::kUint64;
  const Tensor values =
      AsContiguous(dtype == DType::kString ? RanksOf(slices.Flat()) : slices.Flat(), wide);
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

}  // namespace

std::vector<Tensor> ComputeNonZero(const ops::NonZero& op, DynamicContext& /*context*/) {
  const Ints places = TruePlaces(op.data.values());
  const Layout grid = Contiguous(op.data.dtype(), op.data.shape());
  const Tensor result = NewTensor(DType::kInt64, {op.data.rank(), std::ssize(places)});
  auto* next = result.data<int64_t>();
  for (int64_t axis = 0; axis < op.data.rank(); ++axis) {
    for (const int64_t place : places) *next++ = place / grid.strides[axis] % grid.shape[axis];
  }
  return {result};
}

std::vector<Tensor> ComputeCompress(const ops::Compress& op, DynamicContext& /*context*/) {
  return {Slices(op.data.values(), op.axis).Take(TruePlaces(op.condition.values()))};
}

std::vector<Tensor> ComputeUnique(const ops::Unique& op, DynamicContext& /*context*/) {
  const Slices slices(op.data.values(), op.axis);
  std::vector<Ints> groups = GroupEqual(slices, op.data.dtype());
  if (!op.sorted) std::ranges::sort(groups, {}, [](const Ints& group) { return group[0]; });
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

}  // namespace sluice
