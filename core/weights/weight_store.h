// Owns a model's weights, what is derived from them and their packed forms, for all of its plans.
//
// A weight is held once where that is possible: when a form that can be unpacked covers all of it,
// the weight's own pages are given back. So whoever reads a constant's elements, other than through
// Packed(), calls KeepReadable() first.

#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/weights/huge_pages.h"
#include "core/weights/packing.h"

namespace sluice {

// Thread-safe.
class WeightStore {
 public:
  // Takes the memory that `weight` spans, which nobody outside the model may read from now on.
  void Adopt(const Tensor& weight);

  // Whether it is an adopted weight, or a view of one.
  bool Owns(const Tensor& constant) const;

  // Makes sure that the elements of a constant can be read from now on.
  void KeepReadable(const Tensor& constant);

  // The form of a whole weight is made once and kept. That of a part, which may vary with the
  // shapes, is shared while a kernel holds it. That of any other constant is the caller's alone.
  std::shared_ptr<const std::byte> Packed(const Tensor& constant, const Packing& packing,
                                          Team& team);

  // A weight computed from others, which must all be owned. AddDerived() adopts `result`, and
  // returns the one to use, since another thread may have been first.
  std::optional<Tensor> FindDerived(std::string_view name, std::span<const Tensor> sources) const;
  Tensor AddDerived(std::string_view name, std::span<const Tensor> sources, const Tensor& result);

  // Lets go of each form that does not stand in for its weight, once no kernel holds it.
  void Trim();

  int64_t packed_bytes() const;
  int64_t forms_made() const;

 private:
  struct Form {
    Tensor weight;
    std::shared_ptr<std::byte> packed;
    int64_t bytes;
    decltype(Packing::unpack) unpack;
  };

  struct FormEntry {
    std::weak_ptr<const Form> form;
    std::shared_ptr<const Form> kept;  // Until the next Trim().
  };

  // Several weights may be views of one.
  struct Allocation {
    std::shared_ptr<void> owner;
    uintptr_t begin = 0;
    uintptr_t end = 0;
    bool stays_readable = false;
    std::shared_ptr<const Form> stand_in;  // Set while its pages are given back.

    bool IsCoveredBy(const Tensor& weight) const;
    void Restore(Team& team) const;
  };

  void AdoptLocked(const Tensor& weight);
  std::shared_ptr<const Form> MakeForm(Allocation& memory, const Tensor& weight,
                                       const Packing& packing, Team& team);

  mutable std::mutex mutex_;
  HugePageHeap heap_;
  std::unordered_map<const void*, Allocation> allocations_;  // By owner.
  std::unordered_map<std::string, FormEntry> forms_;
  std::unordered_map<std::string, Tensor> derived_;
  size_t sweep_at_ = 0;
  int64_t forms_made_ = 0;
};

}  // namespace sluice
