#include "core/tensor/boxed.h"

#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kBytesPerString = sizeof(std::string) + sizeof(Text);
constexpr int64_t kBytesPerItem = 256;

struct Strings {
  std::vector<std::string> held;
  std::vector<Text> elements;
};

struct Container : std::enable_shared_from_this<Container> {
  explicit Container(std::vector<Tensor> items) : items(std::move(items)) {}

  std::vector<Tensor> items;
  Container* element = this;  // The one element of its tensors.
};

Container& ContainerOf(const Tensor& tensor) { return **tensor.data<Container*>(); }

Tensor TensorOf(DType dtype, const std::shared_ptr<Container>& container) {
  return TensorAccess::Make({dtype}, static_cast<void*>(&container->element), container);
}

void AppendViews(const Text* first, const Layout& layout, size_t axis,
                 std::vector<std::string_view>& views) {
  if (axis == layout.shape.size()) return views.push_back(first->view());
  for (int64_t i = 0; i < layout.shape[axis]; ++i)
    AppendViews(first + i * layout.strides[axis], layout, axis + 1, views);
}

Tensor CopyOfVector(const Tensor& vector) {
  if (vector.dtype() == DType::kString) return Owned(vector);
  Tensor copy = NewTensor(vector.dtype(), vector.shape());
  std::copy_n(vector.data<std::byte>(), BytesOf(copy.layout()), copy.data<std::byte>());
  return copy;
}

}  // namespace

Text TextPool::Add(std::string text) {
  if (text.empty()) return {};
  const std::scoped_lock lock(mutex_);
  CheckAllocation(bytes_ += kBytesPerString + std::ssize(text));
  return Text(&texts_.emplace_front(std::move(text)));
}

Tensor NewStrings(Shape shape, std::vector<std::string> strings) {
  CheckShape(shape);
  Require(std::ssize(strings) == Product(shape), "the shape ", Dims{shape}, " takes ",
          Product(shape), " strings, not ", strings.size());
  const auto owner = std::make_shared<Strings>(std::move(strings));
  owner->elements.reserve(owner->held.size());
  for (const std::string& text : owner->held) owner->elements.emplace_back(&text);
  return TensorAccess::Make(Contiguous(DType::kString, std::move(shape)), owner->elements.data(),
                            owner);
}

Tensor NewSequence(std::vector<Tensor> items) {
  CheckAllocation(std::ssize(items) * kBytesPerItem);
  for (const Tensor& item : items) {
    Require(item.dtype() != DType::kSequence && item.dtype() != DType::kNone,
            "an item of the sequence is ", item.dtype(), ": expected a tensor or a map");
    Require(item.dtype() == items[0].dtype(), "the items of the sequence are ", items[0].dtype(),
            " and ", item.dtype(), ": expected one type");
  }
  return TensorOf(DType::kSequence, std::make_shared<Container>(std::move(items)));
}

Tensor NewMap(Tensor keys, Tensor values) {
  std::vector<Tensor> both;
  both.reserve(2);
  both.push_back(std::move(keys));
  both.push_back(std::move(values));
  return TensorOf(DType::kMap, std::make_shared<Container>(std::move(both)));
}

Tensor Owned(Tensor tensor) {
  const DType dtype = tensor.dtype();
  if (!kBoxed.contains(dtype) || dtype == DType::kNone) return tensor;
  if (dtype != DType::kString) return TensorOf(dtype, ContainerOf(tensor).shared_from_this());
  const std::vector<std::string_view> views = tensor.strings();
  int64_t bytes = 0;
  for (const std::string_view text : views)
    CheckAllocation(bytes += kBytesPerString + std::ssize(text));
  return NewStrings(tensor.shape(), {views.begin(), views.end()});
}

absl::StatusOr<Tensor> Tensor::FromStrings(Shape shape, std::vector<std::string> strings) {
  return Catching([&] { return NewStrings(std::move(shape), std::move(strings)); });
}

absl::StatusOr<Tensor> Tensor::Sequence(std::vector<Tensor> items) {
  return Catching([&] { return NewSequence(std::move(items)); });
}

absl::StatusOr<Tensor> Tensor::Map(const Tensor& keys, const Tensor& values) {
  return Catching([&] {
    Require(keys.dtype() == DType::kInt64 || keys.dtype() == DType::kString,
            "the keys of the map are ", keys.dtype(), ": expected int64 or string");
    Require(keys.rank() == 1 && keys.shape() == values.shape(), "the map has keys of the shape ",
            Dims{keys.shape()}, " and values of ", Dims{values.shape()},
            ": expected two vectors of one length");
    Require(keys.is_contiguous() && values.is_contiguous(),
            "the keys and values of a map must be contiguous");
    return NewMap(CopyOfVector(keys), CopyOfVector(values));
  });
}

Tensor Tensor::None() { return Zeros(DType::kNone, {}); }

std::vector<std::string_view> Tensor::strings() const {
  std::vector<std::string_view> views;
  if (dtype() != DType::kString || size() == 0) return views;
  views.reserve(size());
  AppendViews(data<Text>(), layout_, 0, views);
  return views;
}

std::span<const Tensor> Tensor::items() const {
  if (dtype() != DType::kSequence && dtype() != DType::kMap) return {};
  return ContainerOf(*this).items;
}

}  // namespace sluice
