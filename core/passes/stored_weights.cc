#include "core/passes/stored_weights.h"

#include "core/graph/onnx_types.h"
#include "core/ops/standard/quantization.h"
#include "core/tensor/storage.h"

namespace sluice {

// PyTorch transposes a dense layer's weights after it has dequantised them.
Conversion StoredWeights::Behind(ValueId value) {
  const Node* transpose = wiring_.MadeBy(value, "Transpose");
  if (transpose == nullptr) return Widening(value);
  Conversion found = Widening(transpose->inputs[0]);
  const Tensor* matrix = conversions_.Constant(found.source);
  const Ints swapped = {1, 0};
  const TypedNode attributes(environment_.ops->DefinitionOf(*transpose), *transpose);
  if (matrix == nullptr || matrix->rank() != 2 || attributes.GetOr("perm", swapped) != swapped ||
      (found.axis && (*found.axis < -2 || *found.axis > 1))) {
    return {};
  }
  found.source =
      AddValue(graph_, {.constant = ViewOf(*matrix, {Permuted(matrix->layout(), swapped)})});
  if (found.axis) found.axis = 1 - NormalizeAxis(*found.axis, 2);
  return found;
}

bool StoredWeights::VariesByColumnAtMost(const Conversion& weights, const Node& product) const {
  const Tensor* values = conversions_.Constant(weights.source);
  if (values == nullptr) return !weights.axis;
  if (!kBytes.contains(values->dtype()) || values->rank() < 2) return false;
  const TypedNode attributes(environment_.ops->DefinitionOf(product), product);
  const int64_t axis = product.op == "Conv" || attributes.Flag("transB") ? 0 : values->rank() - 1;
  return !weights.axis || ((weights.axis == axis || weights.axis == axis - values->rank()) &&
                           conversions_.Constant(weights.scale)->size() == values->shape()[axis]);
}

Conversion StoredWeights::Widening(ValueId value) const {
  const Node* cast = wiring_.MadeBy(value, "Cast");
  if (cast == nullptr) return conversions_.Read(wiring_.MadeBy(value, "DequantizeLinear"));
  const Tensor* source = conversions_.Constant(cast->inputs[0]);
  const TypedNode attributes(environment_.ops->DefinitionOf(*cast), *cast);
  if (source == nullptr || !kHalves.contains(source->dtype()) ||
      attributes.Int("to") != OnnxCode(DType::kFloat32)) {
    return {};
  }
  return {cast, cast->inputs[0]};
}

}  // namespace sluice
