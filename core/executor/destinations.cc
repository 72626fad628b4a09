#include "core/executor/destinations.h"

#include <algorithm>
#include <functional>

#include "core/tensor/storage.h"

namespace sluice {
namespace {

using Range = std::pair<uintptr_t, uintptr_t>;

Range RangeOf(const Tensor* tensor) {
  return tensor == nullptr || tensor->size() == 0 ? Range() : AddressRange(*tensor);
}

bool Intersect(const Range& a, const Range& b) { return a.first < b.second && b.first < a.second; }

bool StartsWith(const Tensor& buffer, const Tensor& input) {
  if (input.size() == 0 || buffer.size() == 0 || buffer.data() != input.data() ||
      buffer.dtype() != input.dtype() || buffer.rank() != input.rank()) {
    return false;
  }
  return SameOffsets(input.layout(), {input.dtype(), input.shape(), buffer.strides()});
}

}  // namespace

std::vector<Destination> SafeDestinations(std::span<const Tensor* const> inputs,
                                          std::span<const Tensor* const> buffers,
                                          std::span<const Tensor* const> extended) {
  std::vector<Range> ranges;
  for (const auto tensors : {buffers, inputs})
    std::ranges::transform(tensors, std::back_inserter(ranges), RangeOf);
  for (const Tensor* input : inputs) {
    for (const Tensor& item : input->items()) ranges.push_back(RangeOf(&item));
  }

  std::vector<Destination> destinations(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i] == nullptr) continue;
    const bool holds_input = extended[i] != nullptr && StartsWith(*buffers[i], *extended[i]);
    const auto overlaps = std::ranges::count_if(ranges, std::bind_front(Intersect, ranges[i]));
    const int allowed = holds_input ? 2 : 1;  // With itself.
    if (overlaps <= allowed) destinations[i] = {buffers[i], holds_input};
  }
  return destinations;
}

}  // namespace sluice
