// Convolution as a matrix product whose rows are read from the image in place.

#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/gemm/as_gemm.h"
#include "kernels/stock/gemm/padder.h"
#include "kernels/stock/gemm/right_operand.h"

namespace sluice {

Load LoadOfDirect(const ops::Conv& conv, DType dtype) {
  return LoadOfProduct(conv.flops, conv.weights, conv.outputs[0].shape,
                       conv.weights.shape()[0] / conv.groups, dtype);
}

Kernel DirectKernel(const ops::Conv& conv, Input image, const EpilogueInputs& epilogue,
                    KernelBuilder& builder) {
  Padder padder(builder.layout(image), conv.window, builder);
  RightOperand weights = PackRight(conv, padder.padded().dtype, builder);
  GemmShape shape = AsGemm(conv, padder.padded(), weights.matrix_bytes);
  shape.narrow = builder.output().dtype == DType::kBFloat16;
  shape.widener = std::move(weights.widener);
  return [image, epilogue, padder = std::move(padder),
          gemm = Gemm(std::move(shape), builder.threads()),
          weights = std::move(weights.packed)](const Call& call) {
    gemm.Run({padder.Run(call.input(image), call), weights.Get(call), call.output(),
              call.input(epilogue.bias), call.input(epilogue.residual)},
             call.team);
  };
}

Estimate EstimateDirect(const ops::Conv& conv) {
  const DType dtype = Widened(conv.image.dtype());
  return EstimateConv(conv, LoadOfDirect(conv, dtype), dtype);
}

Kernel MakeDirect(const ops::Conv& conv, KernelBuilder& builder) {
  const Input image = builder.Read(conv.image);
  return DirectKernel(conv, image, ProduceImage(conv, builder), builder);
}

Estimate EstimateDirectInBFloat16(const ops::Conv& conv) {
  const std::string_view why = WhyNotInPairs(conv.weights, conv.weights.shape()[1]);
  if (!why.empty()) return Decline(why);
  return InBFloat16(EstimateConv(conv, LoadOfDirect(conv, DType::kBFloat16), DType::kBFloat16),
                    conv.image);
}

Kernel MakeDirectInBFloat16(const ops::Conv& conv, KernelBuilder& builder) {
  RequirePairs();
  const Input image = builder.Read(conv.image, ChannelsLast(DType::kBFloat16, conv.image.shape()));
  return DirectKernel(conv, image, ProduceImage(conv, builder), builder);
}

}  // namespace sluice
