// The parameters of a matrix product.

#pragma once

#include "core/ops/compact.h"
#include "core/ops/epilogue.h"
#include "core/ops/parameters.h"

namespace sluice {

struct MatMulShape {
  Shape batch;  // Broadcast from both operands.
  int64_t m = 1;
  int64_t k = 1;
  int64_t n = 1;

  Shape WithBatch(int64_t rows, int64_t columns) const {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  }

  // The left or right operand as [batch..., rows, columns], with size 1 where it is broadcast.
  Layout AsMatrices(Layout operand, bool is_right) const {
    if (operand.shape.size() == 1 && is_right) {
      operand.shape.push_back(1);
      operand.strides.push_back(1);
    }
    const size_t missing = batch.size() + 2 - operand.shape.size();
    operand.shape.insert(operand.shape.begin(), missing, 1);
    operand.strides.insert(operand.strides.begin(), missing, 0);
    return operand;
  }
};

namespace ops {

// As numpy.matmul.
struct MatMul {
  Outputs outputs;
  Operand a;
  Operand b;
  MatMulShape sizes;
  Epilogue epilogue;
  double flops = 0;
  WeightSteps steps;  // Of `b`.
};

}  // namespace ops

class OpDefinition;
class TypedNode;

// For the quantised products, which share the checks of MatMul's shapes, and Gemm's attributes.
ops::MatMul ShapeMatMul(Operand a, Operand b);
OpDefinition& WithGemmAttributes(OpDefinition& definition);
std::pair<Operand, Operand> GemmOperands(const TypedNode& node, Operand a, Operand b);
Operand FinishGemm(const TypedNode& node, Operand product, Operand c);  // With alpha and beta.

}  // namespace sluice
