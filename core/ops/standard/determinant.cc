#include "core/ops/standard/determinant.h"

#include "core/ops/standard/families.h"

namespace sluice {
namespace {

ops::Determinant InferDet(const TypedNode& /*node*/, Operand x) {
  x.RequireRank(2, kMaxRank);
  const Shape& shape = x.shape();
  Require(shape.back() == shape.end()[-2], "the input has the shape ", Dims{shape},
          ": expected square matrices");
  return {{{x.dtype(), Shape(shape.begin(), shape.end() - 2)}}, x};
}

}  // namespace

void DefineDeterminant(OpRegistry& ops) {
  ops.Define("Det", 11).Input("X", kFloats).Output("Y").Rule(InferDet);
}

}  // namespace sluice
