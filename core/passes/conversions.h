// Recognises the QuantizeLinear and DequantizeLinear nodes that may be moved or left out.

#pragma once

#include <optional>

#include "core/passes/wiring.h"
#include "core/planner/environment.h"

namespace sluice {

// One with a constant float32 scale, in 8 bits as far as its constants tell, and not by blocks.
struct Conversion {
  const Node* node = nullptr;
  ValueId source = kAbsent;
  ValueId scale = kAbsent;
  ValueId zero_point = kAbsent;
  std::optional<int64_t> axis;  // Unset for one scale, which is moderate.

  explicit operator bool() const { return node != nullptr; }
  bool is_per_tensor() const { return node != nullptr && !axis; }
};

class Conversions {
 public:
  Conversions(const Graph& graph, const Environment& environment)
      : graph_(graph), environment_(environment) {}

  // Empty if `node` is null, or is no such conversion.
  Conversion Read(const Node* node) const;

  // Whether two that are per tensor have equal scales and zero points, of one type.
  bool Agree(const Conversion& a, const Conversion& b) const;

  // Null unless the value is a constant. Its elements may not be readable.
  const Tensor* Constant(ValueId value) const;

  std::vector<float> Numbers(ValueId constant) const;

 private:
  const Graph& graph_;
  const Environment& environment_;
};

}  // namespace sluice
