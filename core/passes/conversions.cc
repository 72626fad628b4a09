#include "core/passes/conversions.h"

#include <algorithm>
#include <cmath>

#include "core/elementwise/copy.h"
#include "core/ops/standard/quantization.h"

namespace sluice {

Conversion Conversions::Read(const Node* node) const {
  if (node == nullptr || (node->op != "QuantizeLinear" && node->op != "DequantizeLinear"))
    return {};
  Conversion found = {node, InputOf(*node, 0), InputOf(*node, 1), InputOf(*node, 2)};
  const Tensor* scale = Constant(found.scale);
  if (scale == nullptr || scale->dtype() != DType::kFloat32 || scale->rank() > 1) return {};
  const Tensor* zero = Constant(found.zero_point);
  if (found.zero_point != kAbsent && (zero == nullptr || !kBytes.contains(zero->dtype()) ||
                                      zero->rank() > 1 || zero->size() != scale->size())) {
    return {};
  }
  const TypedNode attributes(environment_.ops->DefinitionOf(*node), *node);
  if (attributes.Flag("block_size") || attributes.Flag("precision") ||
      attributes.Flag("output_dtype")) {
    return {};
  }

  const std::vector<float> scales = Numbers(found.scale);
  if (scales.size() == 1) return IsModerateScale(scales[0]) ? found : Conversion();
  if (!std::ranges::all_of(scales,
                           [](float each) { return each == 0 || IsModerateScale(std::abs(each)); }))
    return {};
  found.axis = attributes.GetOr<int64_t>("axis", 1);
  return found;
}

bool Conversions::Agree(const Conversion& a, const Conversion& b) const {
  return a.zero_point != kAbsent && b.zero_point != kAbsent &&
         Constant(a.zero_point)->dtype() == Constant(b.zero_point)->dtype() &&
         Numbers(a.zero_point) == Numbers(b.zero_point) && Numbers(a.scale) == Numbers(b.scale);
}

const Tensor* Conversions::Constant(ValueId value) const {
  if (value == kAbsent) return nullptr;
  const std::optional<Tensor>& constant = graph_.values[value].constant;
  return constant ? &*constant : nullptr;
}

std::vector<float> Conversions::Numbers(ValueId constant) const {
  environment_.weights.KeepReadable(*Constant(constant));
  return ValuesAs<float>(*Constant(constant));
}

}  // namespace sluice
