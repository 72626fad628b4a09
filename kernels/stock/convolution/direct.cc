// Convolution as a matrix product whose rows are read from the image in place.

#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/gemm/as_gemm.h"
#include "kernels/stock/gemm/padder.h"
#include "kernels/stock/gemm/panels.h"

namespace sluice {

// A group's outputs are computed in whole panels.
Cost CostOfDirect(const ops::Conv& conv) {
  const DType dtype = Widened(conv.image.dtype());
  const int64_t outputs = conv.weights.shape()[0] / conv.groups;
  const int64_t computed = RoundUp(outputs, conv.groups > 1 ? FindGemmLoops(dtype).panel_width : 1);
  return GemmCost(dtype, conv.flops * static_cast<double>(computed) / static_cast<double>(outputs),
                  static_cast<double>(conv.weights.size() * SizeOf(dtype)));
}

Kernel DirectKernel(const ops::Conv& conv, Input image, const EpilogueInputs& epilogue,
                    KernelBuilder& builder) {
  Padder padder(builder.layout(image), conv.window, builder);
  const Panels panels = ConvPanels(builder.layout(conv.weights), conv.groups);
  Gemm gemm(AsGemm(conv, padder.padded(), panels.matrix_bytes()), builder.threads());
  return [image, epilogue, padder = std::move(padder), gemm = std::move(gemm),
          weights = PackedInput(builder, conv.weights, panels)](const Call& call) {
    gemm.Run({padder.Run(call.input(image), call), weights.Get(call), call.output(),
              call.input(epilogue.bias), call.input(epilogue.residual)},
             call.team);
  };
}

Kernel MakeDirect(const ops::Conv& conv, KernelBuilder& builder) {
  const Input image = builder.Read(conv.image);
  return DirectKernel(conv, image, ProduceImage(conv, builder), builder);
}

}  // namespace sluice
