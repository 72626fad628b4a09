// Weights in the forms that kernels pack them into, shared by all of a session's plans.

#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "core/registry/huge_pages.h"
#include "core/registry/kernel.h"

namespace sluice {

// Thread-safe. A packed form lives as long as some kernel holds it, or it stands in for its weight.
class WeightCache {
 public:
  std::shared_ptr<const std::byte> Packed(const Tensor& weight, const Packing& packing, Team& team);

  // Lets the cache hold a weight once: when a form that can be unpacked is made, the weight's own
  // pages are given back. The caller promises that all of it is what gets packed, and that nothing
  // else reads it before a call to Pin(). Does nothing for a weight that is small or shared.
  void Entrust(const Tensor& weight);

  // Makes sure that the elements of a constant can be read from now on.
  void Pin(const Tensor& weight, Team& team);
  void PinAll(Team& team);

  int64_t bytes() const;

 private:
  struct Form {
    Tensor weight;  // Held so that no other tensor takes its address.
    std::shared_ptr<std::byte> packed;
    int64_t bytes;
    decltype(Packing::unpack) unpack;
  };
  using Key = std::tuple<const void*, Shape, Strides, std::string>;

  struct Entrusted {
    Tensor weight;
    std::shared_ptr<const Form> stand_in;  // Set while the weight's pages are given back.

    void Restore(Team& team) const;
  };

  std::shared_ptr<const Form> MakeForm(const Tensor& weight, const Packing& packing, Team& team);

  mutable std::mutex mutex_;
  HugePageHeap heap_;
  std::map<Key, std::weak_ptr<const Form>> forms_;
  std::map<const void*, Entrusted> entrusted_;  // By owner.
  size_t sweep_at_ = 0;
};

}  // namespace sluice
