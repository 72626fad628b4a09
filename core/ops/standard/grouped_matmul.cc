// The product of a mixture of experts: each token is multiplied by the matrices that it selects.

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

// Copies a matrix for each selection.
Operand MultiplyBySelected(Operand tokens, Operand matrices, Operand selections) {
  const Operand rows = Reshape(tokens, {tokens.shape()[0], 1, 1, tokens.shape()[1]});
  return MatMul(rows, Apply("Gather", {matrices, selections}));
}

// Computes products that no token asked for, but copies no matrix.
Operand MultiplyByAll(Operand tokens, Operand matrices, Operand selections, const Shape& shape) {
  const Operand products = Transpose(MatMul(tokens, matrices), {1, 0, 2});
  const Operand places = Expand(Reshape(selections, {shape[0], shape[1], 1}), shape);
  return Apply("GatherElements", {products, places}, {{"axis", 1}});
}

Operand GroupedMatMul(const TypedNode& node, Operand tokens, Operand weights, Operand selections,
                      Operand bias) {
  weights.RequireRank(3);
  selections.RequireRank(2);
  const Operand matrices = node.Flag("transB") ? Transpose(weights, {0, 2, 1}) : weights;
  const int64_t groups = matrices.shape()[0];
  const int64_t columns = matrices.shape()[2];
  const Shape shape = {selections.shape()[0], selections.shape()[1], columns};
  tokens.RequireShape({shape[0], matrices.shape()[1]});
  if (bias) bias.RequireShape({groups, columns});

  const Operand y = selections.size() < groups
                        ? Reshape(MultiplyBySelected(tokens, matrices, selections), shape)
                        : MultiplyByAll(tokens, matrices, selections, shape);
  return bias ? y + Apply("Gather", {bias, selections}) : y;
}

}  // namespace

void DefineGroupedMatMul(OpRegistry& ops) {
  ops.Define("GroupedMatMul", 29)
      .Input("input", kFloats)
      .Input("weights")
      .Input("group_indices", DTypeSet{DType::kInt32, DType::kInt64})
      .Input("bias", kOptional)
      .Output("output")
      .Attribute("transB", 0)
      .Expand(GroupedMatMul)
      .InFloat32()
      .ComputedBy("MatMul");
}

}  // namespace sluice
