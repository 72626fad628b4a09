#include "core/registry/weight_cache.h"

#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr int64_t kLeastEntrustedBytes = 16 << 10;

const void* OwnerOf(const Tensor& tensor) { return TensorAccess::Owner(tensor).get(); }

}  // namespace

std::shared_ptr<const std::byte> WeightCache::Packed(const Tensor& weight, const Packing& packing,
                                                     Team& team) {
  const std::scoped_lock lock(mutex_);
  if (forms_.size() >= sweep_at_) {
    std::erase_if(forms_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * forms_.size() + 64;
  }
  std::weak_ptr<const Form>& entry =
      forms_[{weight.data(), weight.shape(), weight.strides(), packing.format}];
  std::shared_ptr<const Form> form = entry.lock();
  if (!form) entry = form = MakeForm(weight, packing, team);
  return {form, form->packed.get()};
}

std::shared_ptr<const WeightCache::Form> WeightCache::MakeForm(const Tensor& weight,
                                                               const Packing& packing, Team& team) {
  // A weight that someone else holds may be packed for one call only, and new huge pages are slow
  // to get.
  const auto found = entrusted_.find(OwnerOf(weight));
  const auto form = std::make_shared<const Form>(
      weight,
      found != entrusted_.end() ? heap_.Allocate(packing.bytes) : AllocateBytes(packing.bytes),
      packing.bytes, packing.unpack);
  if (found != entrusted_.end()) found->second.Restore(team);
  packing.pack(weight, form->packed.get(), team);
  if (found == entrusted_.end()) return form;

  Entrusted& entrusted = found->second;
  if (form->unpack) entrusted.stand_in = form;
  if (entrusted.stand_in) ReleasePages(entrusted.weight.data(), BytesOf(entrusted.weight.layout()));
  return form;
}

void WeightCache::Entrust(const Tensor& weight) {
  const Layout& layout = weight.layout();
  if (BytesOf(layout) < kLeastEntrustedBytes || TensorAccess::Owner(weight).use_count() != 1 ||
      !SameOffsets(layout, Ordered(layout.dtype, layout.shape, AxisOrder(layout)))) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  entrusted_[OwnerOf(weight)] = {weight};
}

void WeightCache::Pin(const Tensor& weight, Team& team) {
  if (BytesOf(weight.layout()) < kLeastEntrustedBytes) return;
  const std::scoped_lock lock(mutex_);
  const auto found = entrusted_.find(OwnerOf(weight));
  if (found == entrusted_.end()) return;
  found->second.Restore(team);
  entrusted_.erase(found);
}

void WeightCache::PinAll(Team& team) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [owner, entrusted] : entrusted_) entrusted.Restore(team);
  entrusted_.clear();
}

void WeightCache::Entrusted::Restore(Team& team) const {
  if (stand_in) stand_in->unpack(stand_in->packed.get(), stand_in->weight, team);
}

int64_t WeightCache::bytes() const {
  const std::scoped_lock lock(mutex_);
  int64_t total = 0;
  for (const auto& [key, entry] : forms_) {
    if (const std::shared_ptr<const Form> form = entry.lock()) total += form->bytes;
  }
  return total;
}

}  // namespace sluice
