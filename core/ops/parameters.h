// What a shape rule makes of a node: a struct of the op's own, with its operands by name and its
// attributes parsed.
//
//   struct Gather {
//     Outputs outputs;  // Every such struct has this, unless the data decides the sizes.
//     Operand data;
//     Operand indices;
//     int64_t axis = 0;
//   };
//
// Back ends offer kernels for the struct, and are handed it as its own type. It may also have
// `double flops`, for reports.

#pragma once

#include <memory>
#include <typeindex>
#include <vector>

#include "core/ops/operand.h"

namespace sluice {

using Outputs = std::vector<TensorType>;

// Carries any such struct from its rule to its kernels. Copies share it.
class Parameters {
 public:
  template <class T>
  static Parameters Of(T parameters) {
    const auto held = std::make_shared<const T>(std::move(parameters));
    Parameters result;
    result.kind_ = &typeid(T);
    result.held_ = held;
    if constexpr (requires { held->outputs; }) result.outputs_ = &held->outputs;
    if constexpr (requires { held->flops; }) result.flops_ = held->flops;
    return result;
  }

  std::type_index kind() const { return *kind_; }
  const Outputs& outputs() const { return *outputs_; }
  double flops() const { return flops_; }

  // Null if it is of another kind.
  template <class T>
  const T* As() const {
    return *kind_ == typeid(T) ? static_cast<const T*>(held_.get()) : nullptr;
  }

 private:
  static inline const Outputs kNoOutputs;

  const std::type_info* kind_ = &typeid(void);
  std::shared_ptr<const void> held_;
  const Outputs* outputs_ = &kNoOutputs;
  double flops_ = 0;
};

}  // namespace sluice
