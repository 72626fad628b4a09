// How indices name places in contiguous data. Each class has count() places of slice() elements,
// and its ForEach() calls body(i, offset) for places `begin` to `end`, with offsets in elements.
// An index that is out of range throws Error.

#pragma once

#include <utility>

#include "core/iterator/loop_nest.h"
#include "core/ops/standard/indexing.h"

namespace sluice {

// For Gather: each index names a slice, once for each position along the axes before `axis`.
class AxisIndexing {
 public:
  AxisIndexing(const Shape& data, const Shape& indices, int64_t axis)
      : outer_(Product(data, 0, axis)),
        size_(data[axis]),
        slice_(Product(data, axis + 1, data.size())),
        indices_(Product(indices)) {}

  int64_t count() const { return outer_ * indices_; }
  int64_t slice() const { return slice_; }

  template <class Body>
  void ForEach(const int64_t* indices, int64_t begin, int64_t end, const Body& body) const {
    for (int64_t i = begin; i < end; ++i)
      body(i, (i / indices_ * size_ + ops::CheckedIndex(indices[i % indices_], size_)) * slice_);
  }

 private:
  int64_t outer_;
  int64_t size_;
  int64_t slice_;
  int64_t indices_;
};

// For GatherElements and ScatterElements: each index names one element.
class ElementIndexing {
 public:
  ElementIndexing(const Shape& data, const Shape& indices, int64_t axis)
      : count_(Product(indices)), size_(data[axis]) {
    Layout walk = Contiguous(DType::kUint8, data);  // So that offsets count elements.
    stride_ = std::exchange(walk.strides[axis], 0);
    walk.shape = indices;
    loops_ = MakeLoopNest({&walk, 1}, Iota(std::ssize(data)));
  }

  int64_t count() const { return count_; }
  static int64_t slice() { return 1; }

  template <class Body>
  void ForEach(const int64_t* indices, int64_t begin, int64_t end, const Body& body) const {
    Odometer at(loops_, 1, begin);
    for (int64_t i = begin; i < end; ++i, at.Advance())
      body(i, at.offset(0) + ops::CheckedIndex(indices[i], size_) * stride_);
  }

 private:
  int64_t count_;
  int64_t size_;
  int64_t stride_;
  LoopNest loops_;
};

// For GatherND and ScatterND: each row of indices names one slice.
class RowIndexing {
 public:
  RowIndexing(const Shape& data, const Shape& indices, int64_t batch_axes)
      : sizes_(data.begin() + batch_axes, data.begin() + batch_axes + indices.back()),
        rows_(Product(indices, 0, indices.size() - 1)),
        rows_per_batch_(Product(indices, batch_axes, indices.size() - 1)),
        slice_(Product(data, batch_axes + indices.back(), data.size())) {}

  int64_t count() const { return rows_; }
  int64_t slice() const { return slice_; }

  template <class Body>
  void ForEach(const int64_t* indices, int64_t begin, int64_t end, const Body& body) const {
    indices += begin * std::ssize(sizes_);
    for (int64_t row = begin; row < end; ++row) {
      int64_t place = row / rows_per_batch_;
      for (const int64_t size : sizes_) place = place * size + ops::CheckedIndex(*indices++, size);
      body(row, place * slice_);
    }
  }

 private:
  Shape sizes_;  // Of the indexed axes.
  int64_t rows_;
  int64_t rows_per_batch_;
  int64_t slice_;
};

}  // namespace sluice
