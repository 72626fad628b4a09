// The weights of a convolution or matmul, packed in whichever of the three ways suits the product:
// as it is computed, compact, or in pairs of bfloat16.

#pragma once

#include "core/backend/backend.h"
#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"
#include "kernels/stock/gemm/panel_widener.h"
#include "kernels/stock/gemm/panels.h"

namespace sluice {

struct RightOperand {
  PackedInput packed;
  int64_t matrix_bytes = 0;
  std::optional<PanelWidener> widener;
};

// `dtype` is that of the left operand, as the kernel reads it.
RightOperand PackRight(const ops::Conv& conv, DType dtype, KernelBuilder& builder);
RightOperand PackRight(const ops::MatMul& product, DType dtype, KernelBuilder& builder);

// Of the arithmetic and the weights alone. `columns` are those of one matrix.
Load LoadOfProduct(double flops, Operand weights, const Shape& result, int64_t columns,
                   DType dtype);

// Why the product could not be in bfloat16. Empty if it could. `depth` is that of one tap.
std::string_view WhyNotInPairs(Operand weights, int64_t depth);

// Declines on a CPU that lacks the instruction.
void RequirePairs();

}  // namespace sluice
