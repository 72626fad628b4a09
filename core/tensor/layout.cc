#include "core/tensor/layout.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "core/error/error.h"

namespace sluice {
namespace {

bool TakesSteps(const Layout& layout, size_t axis) {
  return layout.shape[axis] > 1 && layout.strides[axis] != 0;
}

}  // namespace

void CheckShape(const Shape& shape) {
  Require(shape.size() <= kMaxRank, "rank ", shape.size(), " is above the limit of ", kMaxRank);
  int64_t count = 1;
  for (const int64_t size : shape) {
    Require(size >= 0, "the shape ", Dims{shape}, " has a negative size");
    Require(size <= kMaxElements / count, "the shape ", Dims{shape}, " is too large");
    count *= std::max<int64_t>(size, 1);
  }
}

int64_t Product(std::span<const int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

int64_t Product(const Shape& shape, size_t begin, size_t end) {
  return Product(std::span(shape).subspan(begin, end - begin));
}

std::vector<int64_t> Iota(int64_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

int64_t NormalizeAxis(int64_t axis, int64_t rank) {
  Require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

std::vector<bool> AxisFlags(std::span<const int64_t> axes, int64_t rank) {
  std::vector<bool> flags(rank);
  for (const int64_t axis : axes) {
    Require(!flags[NormalizeAxis(axis, rank)], "the axes ", Dims{axes}, " repeat");
    flags[NormalizeAxis(axis, rank)] = true;
  }
  return flags;
}

Shape BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto size = result.end() - std::ssize(shorter);
  for (const int64_t other : shorter) {
    Require(*size == other || *size == 1 || other == 1, "the shapes ", Dims{a}, " and ", Dims{b},
            " do not broadcast");
    if (*size == 1) *size = other;
    ++size;
  }
  return result;
}

Shape ResolveShape(Shape shape, int64_t count) {
  const Shape asked = shape;
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  CheckShape(shape);
  if (unknown != shape.end() && Product(shape) != 0) *unknown = count / Product(shape);
  Require(Product(shape) == count, "cannot give ", count, " elements the shape ", Dims{asked});
  return shape;
}

Layout Ordered(DType dtype, Shape shape, std::span<const int64_t> order) {
  Strides strides(shape.size());
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= std::max<int64_t>(shape[order[i]], 1);
  }
  return {dtype, std::move(shape), std::move(strides)};
}

Layout Contiguous(DType dtype, Shape shape) {
  Strides strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  }
  return {dtype, std::move(shape), std::move(strides)};
}

Layout WithInnermost(DType dtype, Shape shape, int64_t axis) {
  std::vector<int64_t> order = Iota(std::ssize(shape));
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  return Ordered(dtype, std::move(shape), order);
}

std::vector<int64_t> AxisOrder(const Layout& layout) {
  std::vector<int64_t> order = Iota(std::ssize(layout.shape));
  for (size_t i = 0; i < order.size(); ++i) {
    if (!TakesSteps(layout, i)) continue;
    for (size_t j = i + 1; j < order.size(); ++j) {
      if (TakesSteps(layout, j) &&
          std::abs(layout.strides[order[j]]) > std::abs(layout.strides[order[i]])) {
        std::swap(order[i], order[j]);
      }
    }
  }
  return order;
}

Layout LayoutLike(DType dtype, std::span<const Layout> inputs) {
  const Layout& largest = *std::ranges::max_element(inputs, {}, [](const Layout& input) {
    int64_t distinct = 1;
    for (size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (TakesSteps(input, axis)) distinct *= input.shape[axis];
    }
    return distinct;
  });
  return Ordered(dtype, largest.shape, AxisOrder(largest));
}

bool IsContiguous(const Layout& layout) {
  int64_t stride = 1;
  for (size_t axis = layout.shape.size(); axis-- > 0;) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != stride) {
      return Product(layout.shape) == 0;
    }
    stride *= layout.shape[axis];
  }
  return true;
}

bool SameOffsets(const Layout& a, const Layout& b) {
  for (size_t axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return Product(a.shape) == 0;
  }
  return true;
}

bool MayOverlapItself(const Layout& layout) {
  if (Product(layout.shape) == 0) return false;
  const std::vector<int64_t> order = AxisOrder(layout);
  int64_t reach = 0;
  for (size_t i = order.size(); i-- > 0;) {
    const int64_t size = layout.shape[order[i]];
    const int64_t stride = std::abs(layout.strides[order[i]]);
    if (size > 1 && stride <= reach) return true;
    reach += (size - 1) * stride;
  }
  return false;
}

Layout Permuted(const Layout& layout, std::span<const int64_t> order) {
  const int64_t rank = std::ssize(layout.shape);
  Require(std::ssize(order) == rank, "the permutation ", Dims{order}, " does not match rank ",
          rank);
  AxisFlags(order, rank);
  Layout result = layout;
  for (int64_t axis = 0; axis < rank; ++axis) {
    result.shape[axis] = layout.shape[NormalizeAxis(order[axis], rank)];
    result.strides[axis] = layout.strides[NormalizeAxis(order[axis], rank)];
  }
  return result;
}

Layout Broadcast(const Layout& layout, const Shape& shape) {
  const int64_t added = std::ssize(shape) - std::ssize(layout.shape);
  Layout result = {layout.dtype, shape, Strides(shape.size())};
  for (int64_t axis = 0; axis < std::ssize(layout.shape); ++axis) {
    const int64_t size = layout.shape[axis];
    Require(added >= 0 && (size == 1 || size == shape[axis + added]), "the shape ",
            Dims{layout.shape}, " does not broadcast to ", Dims{shape});
    if (size == shape[axis + added]) result.strides[axis + added] = layout.strides[axis];
  }
  return result;
}

std::optional<Layout> Reshaped(const Layout& layout, const Shape& shape) {
  Layout result = Contiguous(layout.dtype, shape);
  if (IsContiguous(layout)) return result;

  // From the inside out, hand each run of evenly spaced elements to the new axes that cover it.
  size_t from = layout.shape.size();
  int64_t left = 1;
  int64_t stride = 1;
  for (size_t to = shape.size(); to-- > 0;) {
    while (left % shape[to] != 0) {
      --from;
      if (layout.shape[from] == 1) continue;
      if (left == 1) stride = layout.strides[from];
      if (layout.strides[from] != stride * left) return std::nullopt;
      left *= layout.shape[from];
    }
    result.strides[to] = stride;
    stride *= shape[to];
    left /= shape[to];
  }
  return result;
}

void SliceAxis(View& view, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  Require(step != 0, "a slice's step cannot be 0");
  axis = NormalizeAxis(axis, std::ssize(view.layout.shape));
  const int64_t size = view.layout.shape[axis];
  const int64_t lowest = step > 0 ? 0 : -1;
  start = std::clamp(start < 0 ? start + size : start, lowest, size + lowest);
  stop = std::clamp(stop < 0 ? stop + size : stop, lowest, size + lowest);
  step = std::clamp(step, -size - 1, size + 1);
  const int64_t distance = step > 0 ? stop - start : start - stop;
  const int64_t count = CeilDiv(std::max<int64_t>(distance, 0), std::abs(step));

  if (count > 0) view.offset += start * view.layout.strides[axis];
  if (count > 1) view.layout.strides[axis] *= step;
  view.layout.shape[axis] = count;
}

}  // namespace sluice
