#include "core/registry/weight_cache.h"

#include "core/tensor/storage.h"

namespace sluice {

std::shared_ptr<const std::byte> WeightCache::Packed(
    const Tensor& weight, const std::string& format, int64_t bytes,
    absl::FunctionRef<void(const Tensor&, std::byte*)> pack) {
  const std::scoped_lock lock(mutex_);
  if (forms_.size() >= sweep_at_) {
    std::erase_if(forms_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * forms_.size() + 64;
  }
  std::weak_ptr<const Form>& entry =
      forms_[{weight.data(), weight.shape(), weight.strides(), format}];
  std::shared_ptr<const Form> form = entry.lock();
  if (!form) {
    form = std::make_shared<Form>(weight, AllocateBytes(bytes), bytes);
    pack(weight, form->packed.get());
    entry = form;
  }
  return {form, form->packed.get()};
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
