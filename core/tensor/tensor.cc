#include "core/tensor/tensor.h"

#include "core/error/error.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/layout.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

void RequirePlainBytes(DType dtype) {
  Require(!kBoxed.contains(dtype), "a tensor of ", dtype, " cannot be made from plain memory");
}

}  // namespace

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, Shape shape) {
  return Catching([&] {
    RequirePlainBytes(dtype);
    return NewTensor(dtype, std::move(shape));
  });
}

absl::StatusOr<Tensor> Tensor::AllocateFor(DType dtype, Shape shape, size_t count) {
  return Catching([&] {
    CheckShape(shape);
    Require(std::cmp_equal(count, Product(shape)), "the shape ", Dims{shape}, " takes ",
            Product(shape), " values, not ", count);
    return NewTensor(dtype, std::move(shape));
  });
}

absl::StatusOr<Tensor> Tensor::Wrap(void* data, DType dtype, Shape shape, Strides strides,
                                    std::shared_ptr<void> owner) {
  return Catching([&] {
    RequirePlainBytes(dtype);
    CheckShape(shape);
    Layout layout = Contiguous(dtype, std::move(shape));
    if (!strides.empty()) {
      Require(strides.size() == layout.shape.size(), "the strides ", Dims{strides},
              " do not match the shape ", Dims{layout.shape});
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        const int64_t limit = kMaxElements / std::max<int64_t>(layout.shape[axis], 1);
        Require(strides[axis] <= limit && strides[axis] >= -limit, "the strides ", Dims{strides},
                " reach beyond any memory");
      }
      layout.strides = std::move(strides);
    }
    Require(data != nullptr || Product(layout.shape) == 0, "the data pointer is null");
    Require(reinterpret_cast<uintptr_t>(data) % SizeOf(dtype) == 0, "the data is not aligned for ",
            dtype);
    return Tensor(std::move(layout), data, std::move(owner));
  });
}

int64_t Tensor::size() const { return Product(layout_.shape); }

bool Tensor::is_contiguous() const { return IsContiguous(layout_); }

}  // namespace sluice
