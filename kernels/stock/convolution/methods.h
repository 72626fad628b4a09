// The ways to convolve, one to a file, and what they borrow from each other. All of them produce
// channels-last images.

#pragma once

#include "core/backend/backend.h"
#include "core/ops/standard/groups.h"

namespace sluice {

// Sets the output's layout, and reads the epilogue's operands to match.
EpilogueInputs ProduceImage(const ops::Conv& conv, KernelBuilder& builder);

// Adds moving its images, and its activation, to the load of its arithmetic and weights. The two
// below give such loads.
Estimate EstimateConv(const ops::Conv& conv, Load own, DType dtype);
Load LoadOfDirect(const ops::Conv& conv, DType dtype);
Load LoadOfDepthwise(const ops::Conv& conv);

// The first is for operands that are read already.
Kernel DirectKernel(const ops::Conv& conv, Input image, const EpilogueInputs& epilogue,
                    KernelBuilder& builder);
Estimate EstimateDirect(const ops::Conv& conv);
Kernel MakeDirect(const ops::Conv& conv, KernelBuilder& builder);
Estimate EstimateDirectInBFloat16(const ops::Conv& conv);
Kernel MakeDirectInBFloat16(const ops::Conv& conv, KernelBuilder& builder);

Estimate EstimateWinograd(const ops::Conv& conv);
Kernel MakeWinograd(const ops::Conv& conv, KernelBuilder& builder);

// Constant weights, as the depthwise loops want them.
std::shared_ptr<const std::byte> PackByTap(Operand weights, KernelBuilder& builder);
Estimate EstimateDepthwise(const ops::Conv& conv);
Estimate EstimateNarrowGroups(const ops::Conv& conv);
Kernel MakeDepthwise(const ops::Conv& conv, KernelBuilder& builder);

// `dtype` is that of the operands of the pointwise convolutions: float32 or bfloat16.
Estimate EstimateDepthwiseBlock(DType dtype, const ops::DepthwiseBlock& block);
Kernel MakeDepthwiseBlock(DType dtype, const ops::DepthwiseBlock& block, KernelBuilder& builder);

Estimate EstimateTransposed(const ops::ConvTranspose& conv);
Kernel MakeTransposed(const ops::ConvTranspose& conv, KernelBuilder& builder);
Kernel MakeCol2Im(const ops::Col2Im& op, KernelBuilder& builder);

}  // namespace sluice
