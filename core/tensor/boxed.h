// Strings, sequences and maps. Their elements are pointers, which kernels move as they would move
// an int64, so plans know nothing of them. What they point at never changes, and outlives the run
// of a plan. A tensor that was filled by moving such elements must be made Owned() to last longer.
//
// Functions that can refuse throw Error.

#pragma once

#include <forward_list>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/tensor.h"

namespace sluice {

// An element of a tensor of strings. All zero bits are the empty string.
class Text {
 public:
  Text() = default;
  explicit Text(const std::string* held) : held_(held) {}

  std::string_view view() const { return held_ != nullptr ? *held_ : std::string_view(); }

 private:
  const std::string* held_ = nullptr;
};

// Holds the strings that the kernels of one run make. Thread-safe.
class TextPool {
 public:
  Text Add(std::string text);

 private:
  std::mutex mutex_;
  std::forward_list<std::string> texts_;
  int64_t bytes_ = 0;
};

// Each of these owns what it holds.
Tensor NewStrings(Shape shape, std::vector<std::string> strings);
Tensor NewSequence(std::vector<Tensor> items);
Tensor NewMap(Tensor keys, Tensor values);  // It shares them, so nothing may write them later.

// The same value, independent of the tensors that its elements came from. Numbers pass through.
Tensor Owned(Tensor tensor);

}  // namespace sluice
