#include "core/weights/huge_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kHugePage = 2 << 20;
constexpr int64_t kRegion = 32 * kHugePage;  // Only the part in use takes memory.

std::shared_ptr<std::byte> MapRegion() {
  constexpr int64_t kMapped = kRegion + kHugePage;
  void* mapped = mmap(nullptr, kMapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  std::byte* start =
      static_cast<std::byte*>(mapped) + (-reinterpret_cast<uintptr_t>(mapped) & (kHugePage - 1));
  madvise(start, kRegion, MADV_HUGEPAGE);
  return {start, [mapped](std::byte*) { munmap(mapped, kMapped); }};
}

}  // namespace

std::shared_ptr<std::byte> HugePageHeap::Allocate(int64_t bytes) {
  CheckAllocation(bytes);
  total_ += bytes;
  // A small model would waste most of a page, and a large block has pages of its own.
  if (total_ < kHugePage / 2 || bytes > kRegion / 4) return AllocateBytes(bytes);

  std::shared_ptr<std::byte> region = region_.lock();
  if (!region || used_ + bytes > kRegion) {
    region_ = region = MapRegion();
    used_ = 0;
  }
  std::byte* start = region.get() + used_;
  used_ += RoundUp(bytes, kAlignment);
  return {start, [region, bytes](std::byte* block) mutable {
            ReleasePages(block, bytes);
            region.reset();
          }};
}

void ReleasePages(void* start, int64_t bytes) {
  static const int64_t page = sysconf(_SC_PAGESIZE);
  const auto skipped = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(start) & (page - 1));
  if (bytes - skipped < page) return;
  madvise(static_cast<std::byte*>(start) + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
}

}  // namespace sluice
