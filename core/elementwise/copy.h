// Copies and casts of whole tensors, for code that is not on a hot path.

#pragma once

#include <vector>

#include "core/tensor/tensor.h"
#include "core/threading/team.h"

namespace sluice {

// Broadcasts and casts `source` into `target`, which it must not overlap.
void CopyInto(const Tensor& source, const Tensor& target, Team& team);

// A contiguous copy.
Tensor CopyAs(const Tensor& source, DType dtype, Team& team);

// The same on the calling thread, but `source` itself if it is already so.
Tensor AsContiguous(const Tensor& source, DType dtype);

template <class T>
std::vector<T> ValuesAs(const Tensor& source) {
  if (const std::span<T> values = source.values<T>(); !values.empty())
    return {values.begin(), values.end()};
  const Tensor dense = AsContiguous(source, DTypeOf<T>());
  return {dense.data<T>(), dense.data<T>() + dense.size()};
}

}  // namespace sluice
