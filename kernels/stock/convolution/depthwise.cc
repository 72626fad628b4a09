// Depthwise convolution, and that with narrow groups, a vector of channels at a time.

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/window/depthwise_line.h"
#include "kernels/stock/window/window_loops.h"

namespace sluice {
namespace {

Layout ByTap(Operand weights) {
  return weights.shape()[1] == 1 ? WithInnermost(DType::kFloat32, weights.shape(), 0)
                                 : Ordered(DType::kFloat32, weights.shape(), Ints{2, 1, 3, 0});
}

}  // namespace

std::shared_ptr<const std::byte> PackByTap(Operand weights, KernelBuilder& builder) {
  const Layout by_tap = ByTap(weights);
  const auto pack = [&](const Tensor& plain, std::byte* packed, Team& team) {
    CopyInto(plain, Borrow(by_tap, packed), team);
  };
  return builder.Packed(weights, {"by tap", BytesOf(by_tap), pack});
}

// The loop for any window loads two operands for each tap.
Load LoadOfDepthwise(const ops::Conv& conv) {
  const bool usual = GoesByLines(conv.window, conv.image.shape()[1]) && !conv.epilogue.residual;
  return {.flops = usual ? conv.flops : 3 * conv.flops,
          .elements = static_cast<double>(Product(conv.outputs[0].shape))};
}

Estimate EstimateDepthwise(const ops::Conv& conv) {
  if (!conv.is_depthwise()) return Decline("a filter sees several channels");
  if (Widened(conv.image.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  return EstimateConv(conv, LoadOfDepthwise(conv), DType::kFloat32);
}

Estimate EstimateNarrowGroups(const ops::Conv& conv) {
  const int64_t channels = conv.image.shape()[1];
  if (Widened(conv.image.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  if (conv.groups == 1 || conv.weights.shape()[0] != channels ||
      !GoesByLinesInGroups(conv.window, channels, conv.weights.shape()[1])) {
    return Decline("it takes a window 3 wide, over equal groups that share a vector");
  }
  if (conv.epilogue.residual) return Decline("it adds no residual");
  return EstimateConv(conv, LoadOfDepthwise(conv), DType::kFloat32);
}

Kernel MakeDepthwise(const ops::Conv& conv, KernelBuilder& builder) {
  if (conv.epilogue.residual) builder.Produce(Contiguous(DType::kFloat32, conv.outputs[0].shape));
  const DepthwiseOperands finish = {.clamp = conv.epilogue.clamp,
                                    .activation = ArrayFunction(conv.epilogue.activation),
                                    .narrow = {DType::kFloat32, builder.output().dtype},
                                    .members = conv.weights.shape()[1]};
  const bool packs = conv.weights.is_constant();
  return [image = builder.Read(conv.image, ChannelsLast(DType::kFloat32, conv.image.shape())),
          epilogue = ProduceImage(conv, builder),
          packed = packs ? PackByTap(conv.weights, builder) : nullptr,
          weights = packs ? Input() : builder.Read(conv.weights, ByTap(conv.weights)),
          window = conv.window, shape = conv.image.shape(), finish](const Call& call) {
    DepthwiseOperands operands = finish;
    operands.weights =
        packed ? reinterpret_cast<const float*>(packed.get()) : call.input<float>(weights);
    operands.bias = call.input<float>(epilogue.bias);
    operands.residual = call.input<float>(epilogue.residual);
    DepthwiseConvolve(window, {shape[0], shape[1], call.input<float>(image), call.output()},
                      operands, call.team);
  };
}

}  // namespace sluice
