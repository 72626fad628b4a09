// A strided view of memory. Copying a Tensor shares its elements.
//
//   std::vector<float> pixels(64);
//   ABSL_ASSIGN_OR_RETURN(Tensor image, Tensor::Wrap(pixels.data(), DType::kFloat32, {1, 1, 8,
//   8}));
//
// It also carries a model's other values: a sequence, a map or an empty optional is a Tensor of
// rank 0, whose dtype() says which.

#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/dtype.h"

namespace sluice {

using Shape = std::vector<int64_t>;
using Strides = std::vector<int64_t>;  // In elements; zero and negative strides are allowed.

struct Layout {
  DType dtype = DType::kFloat32;
  Shape shape;
  Strides strides;
};

class Tensor {
 public:
  // Empty, of shape [0].
  Tensor() = default;

  // Contiguous, with its elements unset. This and Wrap() are for numbers and bools.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape);

  // Views the caller's memory, which must outlive the view unless `owner` keeps it alive.
  // No strides means contiguous.
  static absl::StatusOr<Tensor> Wrap(void* data, DType dtype, Shape shape, Strides strides = {},
                                     std::shared_ptr<void> owner = nullptr);

  // Copies `values`, in row-major order.
  template <class T>
  static absl::StatusOr<Tensor> FromValues(Shape shape, const std::vector<T>& values) {
    absl::StatusOr<Tensor> tensor = AllocateFor(DTypeOf<T>(), std::move(shape), values.size());
    if (tensor.ok()) std::ranges::copy(values, tensor->data<T>());
    return tensor;
  }

  template <class T>
  static Tensor Scalar(T value) {
    auto owner = std::make_shared<T>(value);
    return Tensor({DTypeOf<T>(), {}, {}}, owner.get(), owner);
  }

  // In row-major order. Models expect UTF-8.
  static absl::StatusOr<Tensor> FromStrings(Shape shape, std::vector<std::string> strings);

  // Shares the items, which have one element type and any shapes.
  static absl::StatusOr<Tensor> Sequence(std::vector<Tensor> items);

  // Copies two contiguous vectors of one length. The keys are int64 or strings.
  static absl::StatusOr<Tensor> Map(const Tensor& keys, const Tensor& values);

  static Tensor None();

  const Layout& layout() const { return layout_; }
  DType dtype() const { return layout_.dtype; }
  const Shape& shape() const { return layout_.shape; }
  const Strides& strides() const { return layout_.strides; }
  int rank() const { return static_cast<int>(layout_.shape.size()); }
  int64_t size() const;
  bool is_contiguous() const;

  // The element at index 0 of every axis.
  template <class T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }

  // The elements of a contiguous tensor of T. Empty for any other tensor.
  template <class T>
  std::span<T> values() const {
    if (dtype() != DTypeOf<std::remove_const_t<T>>() || !is_contiguous()) return {};
    return {data<T>(), static_cast<size_t>(size())};
  }

  // These two last as long as the tensor, and are empty for one of another type.
  std::vector<std::string_view> strings() const;  // In row-major order.
  std::span<const Tensor> items() const;          // Of a sequence. Of a map: its keys, its values.

 private:
  friend class TensorAccess;

  Tensor(Layout layout, void* data, std::shared_ptr<void> owner)
      : layout_(std::move(layout)), data_(data), owner_(std::move(owner)) {}

  static absl::StatusOr<Tensor> AllocateFor(DType dtype, Shape shape, size_t count);

  Layout layout_ = {DType::kFloat32, {0}, {1}};
  void* data_ = nullptr;
  std::shared_ptr<void> owner_;
};

}  // namespace sluice
