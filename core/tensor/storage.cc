#include "core/tensor/storage.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "absl/strings/numbers.h"
#include "core/cgroup/cgroup.h"
#include "core/error/error.h"

namespace sluice {
namespace {

constexpr int64_t kMegabyte = 1 << 20;
constexpr int64_t kHugePage = 2 * kMegabyte;

int64_t AllocationLimit() {
  const char* text = std::getenv("SLUICE_MAX_ALLOC_MB");
  if (text == nullptr || *text == '\0') {
    const int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return std::min(machine, CgroupMemory().value_or(machine));
  }
  int32_t megabytes = 0;
  Require(absl::SimpleAtoi(text, &megabytes) && megabytes > 0, "SLUICE_MAX_ALLOC_MB is '", text,
          "': expected a positive whole number");
  return megabytes * kMegabyte;
}

std::byte* AlignUp(std::byte* pointer, int64_t alignment) {
  return pointer + (-reinterpret_cast<uintptr_t>(pointer) & (alignment - 1));
}

}  // namespace

void CheckAllocation(int64_t bytes) {
  static const int64_t limit = AllocationLimit();
  if (bytes <= limit) return;
  Fail(absl::StatusCode::kResourceExhausted, "it would take ", CeilDiv(bytes, kMegabyte),
       " MB of memory, above the limit of ", limit / kMegabyte, " MB");
}

std::shared_ptr<std::byte> AllocateBytes(int64_t bytes) {
  CheckAllocation(bytes);
  // malloc() reuses what was just freed, where aligned_alloc() tends to fragment and fault anew.
  const int64_t alignment = bytes >= 2 * kHugePage ? kHugePage : kAlignment;
  auto* block = static_cast<std::byte*>(std::malloc(bytes + alignment));
  if (block == nullptr) throw std::bad_alloc();
  std::byte* start = AlignUp(block, alignment);
  if (alignment == kHugePage) madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {start, [block](std::byte*) { std::free(block); }};
}

Tensor NewTensor(Layout dense) {
  std::shared_ptr<std::byte> memory = AllocateBytes(BytesOf(dense));
  void* data = memory.get();
  return TensorAccess::Make(std::move(dense), data, std::move(memory));
}

Tensor NewTensor(DType dtype, Shape shape) {
  CheckShape(shape);
  return NewTensor(Contiguous(dtype, std::move(shape)));
}

Tensor Zeros(DType dtype, Shape shape) {
  Tensor tensor = NewTensor(dtype, std::move(shape));
  std::memset(tensor.data(), 0, BytesOf(tensor.layout()));
  return tensor;
}

void NormalizeBools(const Tensor& tensor) {
  if (tensor.dtype() != DType::kBool) return;
  for (uint8_t& byte : std::span(tensor.data<uint8_t>(), tensor.size())) byte = byte != 0 ? 1 : 0;
}

Tensor ViewOf(const Tensor& base, View view) {
  const int64_t offset = Product(view.layout.shape) == 0 ? 0 : view.offset * SizeOf(base.dtype());
  return TensorAccess::Make(std::move(view.layout), base.data<std::byte>() + offset,
                            TensorAccess::Owner(base));
}

Tensor Borrow(Layout layout, const void* data) {
  return TensorAccess::Make(std::move(layout), const_cast<void*>(data), nullptr);
}

std::pair<uintptr_t, uintptr_t> AddressRange(const Tensor& tensor) {
  auto low = reinterpret_cast<uintptr_t>(tensor.data());
  uintptr_t high = low + SizeOf(tensor.dtype());
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t reach = (tensor.shape()[axis] - 1) * tensor.strides()[axis];
    (reach < 0 ? low : high) += reach * SizeOf(tensor.dtype());
  }
  return {low, high};
}

int64_t SpannedBytes(const Tensor& tensor) {
  if (tensor.size() == 0) return 0;
  const auto [begin, end] = AddressRange(tensor);
  return static_cast<int64_t>(end - begin);
}

bool MayShareMemory(const Tensor& a, const Tensor& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto [a_low, a_high] = AddressRange(a);
  const auto [b_low, b_high] = AddressRange(b);
  return a_low < b_high && b_low < a_high;
}

}  // namespace sluice
