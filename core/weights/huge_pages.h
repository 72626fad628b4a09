// Long-lived memory on huge pages. Weights are streamed in every run, and on small pages each 4 kB
// costs a miss in the TLB and restarts the prefetchers.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace sluice {

// Not thread-safe, but its blocks may be freed anywhere.
class HugePageHeap {
 public:
  // As AllocateBytes().
  std::shared_ptr<std::byte> Allocate(int64_t bytes);

 private:
  std::weak_ptr<std::byte> region_;  // The blocks in it keep it.
  int64_t used_ = 0;
  int64_t total_ = 0;
};

// Gives back the whole pages in a range, which stays mapped. Its contents are lost.
void ReleasePages(void* start, int64_t bytes);

}  // namespace sluice
