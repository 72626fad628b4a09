// Depthwise convolution, a vector of channels at a time.

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/window/depthwise_3x3.h"
#include "kernels/stock/window/window_loops.h"

namespace sluice {
namespace {

Layout ByTap(Operand weights) { return WithInnermost(DType::kFloat32, weights.shape(), 0); }

}  // namespace

std::shared_ptr<const std::byte> PackByTap(Operand weights, KernelBuilder& builder) {
  const Layout by_tap = ByTap(weights);
  const auto pack = [&](const Tensor& plain, std::byte* packed, Team& team) {
    CopyInto(plain, Borrow(by_tap, packed), team);
  };
  return builder.Packed(weights, {"by tap", BytesOf(by_tap), pack});
}

Cost CostOfDepthwise(const ops::Conv& conv) {
  const double rate = IsPlain3x3(conv.window, conv.groups) ? kTapsPerCycleIn3x3 : kTapsPerCycle;
  return {.cycles = conv.flops / 2 / rate};
}

Estimate EstimateDepthwise(const ops::Conv& conv) {
  if (!conv.is_depthwise()) return Decline("a filter sees several channels");
  if (Widened(conv.image.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  return {CostOfDepthwise(conv) + CostOfImages(conv)};
}

Kernel MakeDepthwise(const ops::Conv& conv, KernelBuilder& builder) {
  const bool packs = conv.weights.is_constant();
  return [image = builder.Read(conv.image, ChannelsLast(DType::kFloat32, conv.image.shape())),
          epilogue = ProduceImage(conv, builder),
          packed = packs ? PackByTap(conv.weights, builder) : nullptr,
          weights = packs ? Input() : builder.Read(conv.weights, ByTap(conv.weights)),
          window = conv.window, shape = conv.image.shape(),
          clamp = conv.epilogue.clamp](const Call& call) {
    DepthwiseConvolve(
        window, {shape[0], shape[1], call.input<float>(image), call.output<float>()},
        {packed ? reinterpret_cast<const float*>(packed.get()) : call.input<float>(weights),
         call.input<float>(epilogue.bias), call.input<float>(epilogue.residual), clamp},
        call.team);
  };
}

}  // namespace sluice
