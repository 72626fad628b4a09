// Weights in the forms that kernels pack them into, shared by all of a session's plans.

#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "core/tensor/tensor.h"

namespace sluice {

// Thread-safe. A packed form lives as long as some kernel holds it.
class WeightCache {
 public:
  std::shared_ptr<const std::byte> Packed(const Tensor& weight, const std::string& format,
                                          int64_t bytes,
                                          absl::FunctionRef<void(const Tensor&, std::byte*)> pack);

  int64_t bytes() const;

 private:
  struct Form {
    Tensor weight;  // Held so that no other tensor takes its address.
    std::shared_ptr<std::byte> packed;
    int64_t bytes;
  };
  using Key = std::tuple<const void*, Shape, Strides, std::string>;

  mutable std::mutex mutex_;
  std::map<Key, std::weak_ptr<const Form>> forms_;
  size_t sweep_at_ = 0;
};

}  // namespace sluice
