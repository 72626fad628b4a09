// What the gathers and scatters share: indices that come from data, and so must be checked.

#pragma once

#include "core/iterator/loop_nest.h"
#include "kernels/stock/compose.h"

namespace sluice {

// Counts a negative index from the end.
inline int64_t CheckedIndex(int64_t index, int64_t size) {
  Require(index >= -size && index < size, "the index ", index, " is out of range for a size of ",
          size);
  return index < 0 ? index + size : index;
}

// A rewrite that leaves the rule with int64 indices, which are input 1.
inline bool WidensIndices(Expander& op) {
  op.RequireType(1, {DType::kInt32, DType::kInt64});
  if (op.dtype(1) == DType::kInt64) return false;
  std::vector<Ref> inputs(op.inputs());
  for (int i = 0; i < op.inputs(); ++i) inputs[i] = i == 1 ? Cast(op[i], DType::kInt64) : op[i];
  op.Return(Apply(op.name(), inputs, op.node().attributes));
  return true;
}

// For GatherElements and ScatterElements: each index names one element of the contiguous data.
struct ElementIndexing {
  explicit ElementIndexing(const Op& op) {
    const int64_t axis = op.Axis(0);
    op.RequireRank(1, op.rank(0));
    for (int64_t i = 0; i < op.rank(0); ++i) {
      Require(i == axis || op.shape(1)[i] <= op.shape(0)[i], "the indices ", Dims{op.shape(1)},
              " reach beyond the data ", Dims{op.shape(0)});
    }
    Layout data = Contiguous(DType::kUint8, op.shape(0));  // So that offsets count elements.
    size = data.shape[axis];
    stride = std::exchange(data.strides[axis], 0);
    data.shape = op.shape(1);
    loops = MakeLoopNest({&data, 1}, Iota(op.rank(0)));
  }

  // Calls body(i, offset) for indices `begin` to `end`.
  template <class Body>
  void ForEach(const int64_t* indices, int64_t begin, int64_t end, const Body& body) const {
    Odometer at(loops, 1, begin);
    for (int64_t i = begin; i < end; ++i, at.Advance())
      body(i, at.offset(0) + CheckedIndex(indices[i], size) * stride);
  }

  int64_t size;
  int64_t stride;
  LoopNest loops;
};

// For GatherND and ScatterND: each tuple of indices names one slice of the contiguous data.
struct SliceIndexing {
  SliceIndexing(const Op& op, int64_t batch_axes) {
    op.RequireRank(1, 1, kMaxRank);
    const Shape& data = op.shape(0);
    const Shape& indices = op.shape(1);
    Require(batch_axes >= 0 && batch_axes < op.rank(1) &&
                indices.back() <= op.rank(0) - batch_axes &&
                std::equal(indices.begin(), indices.begin() + batch_axes, data.begin()),
            "the indices ", Dims{indices}, " do not suit the data ", Dims{data});
    const auto slice_begin = data.begin() + batch_axes + indices.back();
    sizes.assign(data.begin() + batch_axes, slice_begin);
    shape.assign(indices.begin(), indices.end() - 1);
    tuples = Product(shape);
    tuples_per_batch = Product(shape, batch_axes, shape.size());
    shape.insert(shape.end(), slice_begin, data.end());
    slice = Product({slice_begin, data.end()});
  }

  // In elements.
  int64_t Offset(const int64_t* indices, int64_t tuple) const {
    int64_t offset = tuple / tuples_per_batch;
    indices += tuple * std::ssize(sizes);
    for (const int64_t size : sizes) offset = offset * size + CheckedIndex(*indices++, size);
    return offset * slice;
  }

  Shape sizes;  // Of the indexed axes.
  Shape shape;  // Of all the slices together.
  int64_t tuples;
  int64_t tuples_per_batch;
  int64_t slice;
};

}  // namespace sluice
