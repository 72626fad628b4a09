// Memory for tensors, and views of it. Functions that can refuse throw Error.

#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/tensor/layout.h"
#include "core/tensor/tensor.h"

namespace sluice {

inline constexpr int64_t kAlignment = 64;

// Refuses a size above the limit on one allocation: SLUICE_MAX_ALLOC_MB, or else the memory of the
// machine or of the process's cgroup.
void CheckAllocation(int64_t bytes);

// Aligned to kAlignment, and unset.
std::shared_ptr<std::byte> AllocateBytes(int64_t bytes);

Tensor NewTensor(Layout dense);
Tensor NewTensor(DType dtype, Shape shape);
Tensor Zeros(DType dtype, Shape shape);

// Makes every byte of a dense bool tensor 0 or 1, which those from a file need not be.
void NormalizeBools(const Tensor& tensor);

// A tensor of rank 1.
template <class T>
Tensor VectorOf(const std::vector<T>& values) {
  Tensor tensor = NewTensor(DTypeOf<T>(), {std::ssize(values)});
  std::ranges::copy(values, tensor.data<T>());
  return tensor;
}

// Makes tensors without checks, for layouts that the caller derived itself.
class TensorAccess {
 public:
  static Tensor Make(Layout layout, void* data, std::shared_ptr<void> owner) {
    return {std::move(layout), data, std::move(owner)};
  }
  static const std::shared_ptr<void>& Owner(const Tensor& tensor) { return tensor.owner_; }
};

Tensor ViewOf(const Tensor& base, View view);
Tensor Borrow(Layout layout, const void* data);

// The memory that a tensor spans, if it is not empty; and whether that of two intersects.
std::pair<uintptr_t, uintptr_t> AddressRange(const Tensor& tensor);
bool MayShareMemory(const Tensor& a, const Tensor& b);
int64_t SpannedBytes(const Tensor& tensor);

inline int64_t BytesOf(DType dtype, const Shape& shape) { return SizeOf(dtype) * Product(shape); }
inline int64_t BytesOf(const Layout& layout) { return BytesOf(layout.dtype, layout.shape); }

}  // namespace sluice
