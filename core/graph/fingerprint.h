// Bytes that are equal only if all that was added is, for use as a key.

#pragma once

#include <initializer_list>
#include <span>
#include <string>

#include "core/graph/graph.h"

namespace sluice {

class Fingerprint {
 public:
  Fingerprint() { bytes_.reserve(256); }

  // Small enough to be a shape, or a number that an op takes.
  static bool Takes(const Tensor& tensor);

  void Add(std::initializer_list<int64_t> numbers) { AddList(std::span(numbers)); }
  void AddType(DType dtype, const Shape& shape);
  void AddLayout(const Layout& layout);

  // Of a contiguous tensor.
  void AddValues(const Tensor& tensor);

  // All but its operands and name. Returns false, having added a part, for one with a subgraph or a
  // large tensor.
  bool AddKindOf(const Node& node);

  template <class T>
  void AddList(std::span<const T> values) {
    const size_t count = values.size();
    bytes_.append(reinterpret_cast<const char*>(&count), sizeof(count));
    if (count > 0) bytes_.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }

  void Clear() { bytes_.clear(); }
  const std::string& bytes() const { return bytes_; }

 private:
  bool AddAttribute(const Attribute& attribute);

  std::string bytes_;
};

}  // namespace sluice
