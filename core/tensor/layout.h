// Arithmetic on shapes and strides. Functions that can refuse throw Error.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/tensor/tensor.h"

namespace sluice {

inline constexpr int kMaxRank = 32;

// Far above any memory, and low enough that sizes in bytes can be added without overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;

// Prints as [2, 3] in a message.
struct Dims {
  std::span<const int64_t> values;

  template <class Sink>
  friend void AbslStringify(Sink& sink, Dims dims) {
    sink.Append("[");
    sink.Append(absl::StrJoin(dims.values, ", "));
    sink.Append("]");
  }
};

// Refuses negative sizes, and a rank or a size beyond the limits above.
void CheckShape(const Shape& shape);

int64_t Product(std::span<const int64_t> sizes);
int64_t Product(const Shape& shape, size_t begin, size_t end);

inline int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t RoundUp(int64_t a, int64_t multiple) { return CeilDiv(a, multiple) * multiple; }

// 0, 1, ..., count - 1.
std::vector<int64_t> Iota(int64_t count);

// Counts a negative axis from the end.
int64_t NormalizeAxis(int64_t axis, int64_t rank);

// A flag for each of `rank` axes. Refuses repeats.
std::vector<bool> AxisFlags(std::span<const int64_t> axes, int64_t rank);

Shape BroadcastShapes(const Shape& a, const Shape& b);

// Fills in the one size that may be -1, and checks that `shape` has `count` elements.
Shape ResolveShape(Shape shape, int64_t count);

// Dense layouts. `order` lists the axes from outermost to innermost.
Layout Ordered(DType dtype, Shape shape, std::span<const int64_t> order);
Layout Contiguous(DType dtype, Shape shape);
Layout WithInnermost(DType dtype, Shape shape, int64_t axis);
inline Layout ChannelsLast(DType dtype, Shape shape) {
  return WithInnermost(dtype, std::move(shape), 1);
}

// The order in which `layout` lies in memory. Axes that take no step keep their places.
std::vector<int64_t> AxisOrder(const Layout& layout);

// A dense layout in the order of the input that has the most distinct elements.
// The inputs are already broadcast to one shape.
Layout LayoutLike(DType dtype, std::span<const Layout> inputs);

bool IsContiguous(const Layout& layout);

// Whether two layouts of one shape put each element at the same offset.
bool SameOffsets(const Layout& a, const Layout& b);

// Whether two indices may name one element. No view of a dense tensor is accused wrongly.
bool MayOverlapItself(const Layout& layout);

// A layout that starts `offset` elements into another.
struct View {
  Layout layout;
  int64_t offset = 0;
};

Layout Permuted(const Layout& layout, std::span<const int64_t> order);
Layout Broadcast(const Layout& layout, const Shape& shape);

// Empty when the elements would have to move.
std::optional<Layout> Reshaped(const Layout& layout, const Shape& shape);

// Narrows an axis as Python's start:stop:step does.
void SliceAxis(View& view, int64_t axis, int64_t start, int64_t stop, int64_t step);

}  // namespace sluice
