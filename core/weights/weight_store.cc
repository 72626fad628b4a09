#include "core/weights/weight_store.h"

#include <algorithm>
#include <array>

#include "core/error/error.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// A smaller weight has too few whole pages to give back.
constexpr int64_t kLeastPagedBytes = 16 << 10;

const void* OwnerOf(const Tensor& tensor) { return TensorAccess::Owner(tensor).get(); }

// An owned weight keeps its address, so that names it.
std::string KeyOf(std::string_view name, std::span<const Tensor> weights) {
  std::string key;
  key.reserve(name.size() + 96 * weights.size());
  key.append(name).push_back('\0');
  for (const Tensor& weight : weights) {
    const std::array<int64_t, 3> head = {reinterpret_cast<intptr_t>(weight.data()),
                                         static_cast<int64_t>(weight.dtype()), weight.rank()};
    for (const std::span<const int64_t> part :
         {std::span<const int64_t>(head), {weight.shape()}, {weight.strides()}}) {
      key.append(reinterpret_cast<const char*>(part.data()), part.size_bytes());
    }
  }
  return key;
}

}  // namespace

void WeightStore::Adopt(const Tensor& weight) {
  const std::scoped_lock lock(mutex_);
  AdoptLocked(weight);
}

void WeightStore::AdoptLocked(const Tensor& weight) {
  if (OwnerOf(weight) == nullptr || weight.size() == 0) return;
  const auto [begin, end] = AddressRange(weight);
  Allocation& memory =
      allocations_.try_emplace(OwnerOf(weight), TensorAccess::Owner(weight), begin, end)
          .first->second;
  memory.begin = std::min(memory.begin, begin);
  memory.end = std::max(memory.end, end);
}

bool WeightStore::Owns(const Tensor& constant) const {
  const std::scoped_lock lock(mutex_);
  return allocations_.contains(OwnerOf(constant));
}

void WeightStore::KeepReadable(const Tensor& constant) {
  const std::scoped_lock lock(mutex_);
  const auto found = allocations_.find(OwnerOf(constant));
  if (found == allocations_.end()) return;
  Allocation& memory = found->second;
  SerialTeam alone;
  memory.Restore(alone);
  memory.stand_in.reset();
  memory.stays_readable = true;
}

std::shared_ptr<const std::byte> WeightStore::Packed(const Tensor& constant, const Packing& packing,
                                                     Team& team) {
  std::unique_lock lock(mutex_);
  const auto memory = allocations_.find(OwnerOf(constant));
  if (memory == allocations_.end()) {
    lock.unlock();
    std::shared_ptr<std::byte> packed = AllocateBytes(packing.bytes);
    packing.pack(constant, packed.get(), team);
    return packed;
  }
  if (forms_.size() >= sweep_at_) {
    std::erase_if(forms_, [](const auto& entry) { return entry.second.form.expired(); });
    sweep_at_ = 2 * forms_.size() + 64;
  }
  FormEntry& entry = forms_[KeyOf(packing.format, {&constant, 1})];
  std::shared_ptr<const Form> form = entry.form.lock();
  if (!form) entry.form = form = MakeForm(memory->second, constant, packing, team);
  if (memory->second.IsCoveredBy(constant)) entry.kept = form;
  return {form, form->packed.get()};
}

std::shared_ptr<const WeightStore::Form> WeightStore::MakeForm(Allocation& memory,
                                                               const Tensor& weight,
                                                               const Packing& packing, Team& team) {
  const int64_t bytes = BytesOf(weight.layout());
  const bool large = bytes >= kLeastPagedBytes;
  const auto form = std::make_shared<const Form>(
      weight, large ? heap_.Allocate(packing.bytes) : AllocateBytes(packing.bytes), packing.bytes,
      packing.unpack);
  memory.Restore(team);
  packing.pack(weight, form->packed.get(), team);
  ++forms_made_;

  if (large && form->unpack && !memory.stays_readable && memory.IsCoveredBy(weight))
    memory.stand_in = form;
  if (memory.stand_in) {
    const Tensor& covered = memory.stand_in->weight;
    ReleasePages(covered.data(), BytesOf(covered.layout()));
  }
  return form;
}

bool WeightStore::Allocation::IsCoveredBy(const Tensor& weight) const {
  const Layout& layout = weight.layout();
  return AddressRange(weight) == std::pair(begin, end) &&
         SameOffsets(layout, Ordered(layout.dtype, layout.shape, AxisOrder(layout)));
}

void WeightStore::Allocation::Restore(Team& team) const {
  if (stand_in) stand_in->unpack(stand_in->packed.get(), stand_in->weight, team);
}

std::optional<Tensor> WeightStore::FindDerived(std::string_view name,
                                               std::span<const Tensor> sources) const {
  const std::scoped_lock lock(mutex_);
  const auto found = derived_.find(KeyOf(name, sources));
  if (found == derived_.end()) return std::nullopt;
  return found->second;
}

Tensor WeightStore::AddDerived(std::string_view name, std::span<const Tensor> sources,
                               const Tensor& result) {
  const std::scoped_lock lock(mutex_);
  const Tensor& kept = derived_.try_emplace(KeyOf(name, sources), result).first->second;
  AdoptLocked(kept);
  return kept;
}

void WeightStore::Trim() {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, entry] : forms_) entry.kept.reset();
}

int64_t WeightStore::packed_bytes() const {
  const std::scoped_lock lock(mutex_);
  int64_t total = 0;
  for (const auto& [key, entry] : forms_) {
    if (const std::shared_ptr<const Form> form = entry.form.lock()) total += form->bytes;
  }
  return total;
}

int64_t WeightStore::forms_made() const {
  const std::scoped_lock lock(mutex_);
  return forms_made_;
}

}  // namespace sluice
