#include "core/graph/fingerprint.h"

#include <algorithm>

#include "core/tensor/storage.h"

namespace sluice {

bool Fingerprint::Takes(const Tensor& tensor) {
  return tensor.size() <= kMaxRank && tensor.is_contiguous();
}

void Fingerprint::AddType(DType dtype, const Shape& shape) {
  bytes_.push_back(static_cast<char>(dtype));
  AddList<int64_t>(shape);
}

void Fingerprint::AddLayout(const Layout& layout) {
  AddType(layout.dtype, layout.shape);
  AddList<int64_t>(layout.strides);
}

void Fingerprint::AddValues(const Tensor& tensor) {
  AddType(tensor.dtype(), tensor.shape());
  if (tensor.dtype() == DType::kString) {  // Its bytes are addresses, which get used again.
    for (const std::string_view text : tensor.strings()) AddList<char>(text);
    return;
  }
  AddList<char>({tensor.data<char>(), static_cast<size_t>(BytesOf(tensor.layout()))});
}

bool Fingerprint::AddKindOf(const Node& node) {
  AddList<char>(node.op);
  AddList<char>(node.recast_as);
  Add({node.opset, std::ssize(node.inputs), std::ssize(node.outputs), std::ssize(node.attributes)});
  return std::ranges::all_of(node.attributes, [&](const auto& named) {
    AddList<char>(named.first);
    return AddAttribute(named.second);
  });
}

bool Fingerprint::AddAttribute(const Attribute& attribute) {
  bytes_.push_back(static_cast<char>(attribute.index()));
  return std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_arithmetic_v<T>) {
          AddList<T>({&value, 1});
        } else if constexpr (std::is_same_v<T, Tensor>) {
          if (!Takes(value)) return false;
          AddValues(value);
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          Add({std::ssize(value)});
          for (const std::string& text : value) AddList<char>(text);
        } else if constexpr (std::ranges::range<T>) {
          AddList<typename T::value_type>(value);
        }
        return !std::is_same_v<T, std::shared_ptr<const Graph>>;
      },
      attribute);
}

}  // namespace sluice
