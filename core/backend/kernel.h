// A kernel is made once for given shapes, strides and thread count, and then called from any number
// of threads. It fills outputs that the plan owns.

#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <span>

#include "core/threading/team.h"

namespace sluice {

class TextPool;

// An operand that a kernel asked to read. One made by default stands for an operand left out.
struct Input {
  int index = -1;

  explicit operator bool() const { return index >= 0; }
};

struct Call {
  std::span<const void* const> inputs;  // In the order in which the kernel asked for them.
  std::span<void* const> outputs;
  std::byte* scratch;
  Team& team;
  bool exact;       // See NeedsExactRun.
  TextPool* texts;  // For the strings that it makes.

  // Null for one that is left out.
  template <class T = std::byte>
  const T* input(Input which) const {
    return which ? static_cast<const T*>(inputs[which.index]) : nullptr;
  }

  template <class T = std::byte>
  T* output(size_t index = 0) const {
    return static_cast<T*>(outputs[index]);
  }
};

using Kernel = std::function<void(const Call&)>;

// Thrown by a kernel whose fast path mishandles NaN or infinity, once it finds that it met one.
// The plan then runs again from its inputs, with Call::exact set.
class NeedsExactRun : public std::exception {};

}  // namespace sluice
