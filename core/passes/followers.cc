#include "core/passes/followers.h"

namespace sluice {

std::optional<Clamp> ClampOf(const Computation& follower) {
  if (follower.op == "Relu") return Clamp{.low = 0};
  std::vector<float> bounds;
  for (const Operand bound : std::span(follower.inputs).subspan(1)) {
    if (!bound.is_constant() || bound.size() != 1) return std::nullopt;
    bounds.push_back(static_cast<float>(bound.number()));
  }
  if (bounds.size() == 2 && bounds[0] <= bounds[1]) return Clamp{bounds[0], bounds[1]};
  return std::nullopt;
}

std::optional<ops::Quantization> ResultOf(const Computation& quantize) {
  const ops::Quantization result = {quantize.inputs[1], quantize.inputs[2]};
  if (!result.scale.is_constant() || result.is_known_to_be_extreme()) return std::nullopt;
  return result;
}

}  // namespace sluice
