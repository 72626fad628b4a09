// Convolution and matmul: what each is expected to cost, and how oneDNN is asked for it.

#include <algorithm>

#include "core/backend/costs.h"
#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"
#include "kernels/onednn/fused_product.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/window.h"

namespace sluice {
namespace {

// docs/performance.md has the method of fitting these. The first four are its time over that of the
// arithmetic alone; it is at its best while the weights stay in the cache.
constexpr double kCachedCycles = 0.98;
constexpr double kStreamedCycles = 1.03;
constexpr double kOtherCycles = 1.15;  // Batched matmuls, few channels, dilated or 1-D windows.
constexpr double kTransposedCycles = 0.95;
constexpr int64_t kCachedWeights = 48 << 10;  // Elements.
constexpr double kWeightTraffic = 2.5;        // It does not fetch weights ahead of their use.
constexpr double kDepthwiseTapsPerCycle = 4.5;
constexpr Cost kColdCode = {.cycles = 20e3};  // Within a model, each layer has code of its own.

Cost CostOfProduct(double flops, Operand weights, double cycles) {
  return CostOfFlops(DType::kFloat32, cycles * flops) +
         Cost{.bytes = kWeightTraffic * 4 * static_cast<double>(weights.size())};
}

double BestCycles(Operand weights) {
  return weights.size() <= kCachedWeights ? kCachedCycles : kStreamedCycles;
}

// Constant, and neither a broadcast nor a reversed view.
bool CanBePacked(Operand weights) {
  const std::optional<Tensor>& constant = weights.value().constant;
  return constant && !MayOverlapItself(constant->layout()) &&
         std::ranges::all_of(constant->strides(), [](int64_t stride) { return stride > 0; });
}

std::string_view WhyNotConvolution(const auto& conv) {
  for (const std::string_view why :
       {WhyNotProduct(conv.image, conv.weights, conv.epilogue), WhyNotWindow(conv.window)}) {
    if (!why.empty()) return why;
  }
  if (!conv.weights.is_constant()) return "the weights are not constant";
  return CanBePacked(conv.weights) ? "" : "the weights are a broadcast or reversed view";
}

Cost CostOfFilters(const ops::Conv& conv) {
  const int64_t channels = conv.image.shape()[1];
  if (conv.weights.shape()[1] == 1 && channels > 1)
    return {.cycles = conv.flops / 2 / kDepthwiseTapsPerCycle};
  const std::vector<WindowAxis>& axes = conv.window.axes;
  const bool best = channels >= 8 && std::ranges::all_of(axes, [&](const WindowAxis& axis) {
                      return axis.kernel == 1 || (axis.dilation == 1 && axes.size() > 1);
                    });
  return CostOfProduct(conv.flops, conv.weights, best ? BestCycles(conv.weights) : kOtherCycles);
}

Estimate EstimateConv(const ops::Conv& conv) {
  if (const std::string_view why = WhyNotConvolution(conv); !why.empty()) return Decline(why);
  return EstimateCall(CostOfFilters(conv) + CostOfStreaming(conv.image.type()) +
                      CostOfStreaming(conv.outputs[0]) + kColdCode);
}

// Each product is written once and read once on its way to the sum.
Estimate EstimateConvTranspose(const ops::ConvTranspose& conv) {
  if (const std::string_view why = WhyNotConvolution(conv); !why.empty()) return Decline(why);
  const Cost traffic = {.bytes = 4 * static_cast<double>(conv.weights.size()) +
                                 8 * conv.flops / static_cast<double>(conv.image.shape()[1])};
  return EstimateCall((CostOfFlops(DType::kFloat32, conv.flops) + traffic) * kTransposedCycles +
                      kColdCode);
}

// `weights` is [groups, outputs, inputs, kernel...].
ProductOperands ConvOperands(const auto& conv, Layout weights, KernelBuilder& builder) {
  if (weights.shape[0] == 1) {
    weights.shape.erase(weights.shape.begin());
    weights.strides.erase(weights.strides.begin());
  }
  const Layout image = ChannelsLast(DType::kFloat32, conv.image.shape());
  builder.Produce(ChannelsLast(DType::kFloat32, conv.outputs[0].shape));
  return {.source = builder.Read(conv.image, image),
          .weights = conv.weights,
          .epilogue = conv.epilogue,
          .layouts = {image, std::move(weights), {conv.outputs[0].shape[1]}, builder.output()}};
}

DescribeProduct ConvolutionOver(const Window& window) {
  return [w = OneDnnWindow(window)](const Descriptors& d) {
    return dnnl::convolution_forward::primitive_desc(
        OneDnnEngine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
        d.source, d.weights, d.bias, d.target, w.strides, w.gaps, w.pads_before, w.pads_after,
        d.attributes, /*allow_empty=*/true);
  };
}

Kernel MakeConv(const ops::Conv& conv, KernelBuilder& builder) {
  const Layout weights = InGroups(builder.layout(conv.weights), conv.groups);
  return MakeProduct(builder, ConvOperands(conv, weights, builder), ConvolutionOver(conv.window));
}

Kernel MakeConvTranspose(const ops::ConvTranspose& conv, KernelBuilder& builder) {
  Layout weights = InGroups(builder.layout(conv.weights), conv.groups);
  std::swap(weights.shape[1], weights.shape[2]);
  std::swap(weights.strides[1], weights.strides[2]);
  return MakeProduct(builder, ConvOperands(conv, std::move(weights), builder),
                     [w = OneDnnWindow(conv.window)](const Descriptors& d) {
                       return dnnl::deconvolution_forward::primitive_desc(
                           OneDnnEngine(), dnnl::prop_kind::forward_inference,
                           dnnl::algorithm::deconvolution_direct, d.source, d.weights, d.bias,
                           d.target, w.strides, w.gaps, w.pads_before, w.pads_after, d.attributes,
                           /*allow_empty=*/true);
                     });
}

bool IsDenseLayer(const ops::MatMul& product) {
  return product.b.rank() == 2 && CanBePacked(product.b);
}

// Whole matrices one after another, each plain or transposed. oneDNN 3.13 accepts other orders too,
// but gives wrong results for some in which the batch is interleaved.
Layout WholeMatrices(const Layout& operand) {
  Ints order = Iota(std::ssize(operand.shape));
  if (order.size() >= 2 && !IsContiguous(operand)) {
    std::swap(order.end()[-1], order.end()[-2]);
    Layout transposed = Ordered(DType::kFloat32, operand.shape, order);
    if (SameOffsets(operand, transposed)) return transposed;
  }
  return Contiguous(DType::kFloat32, operand.shape);
}

Estimate EstimateMatMul(const ops::MatMul& product) {
  const std::string_view why = WhyNotProduct(product.a, product.b, product.epilogue);
  if (!why.empty()) return Decline(why);
  if (IsDenseLayer(product))
    return EstimateCall(CostOfProduct(product.flops, product.b, BestCycles(product.b)) + kColdCode);
  // Batched operands are mostly views of heads, which it needs copied.
  const Cost copies = {.bytes = 8 * static_cast<double>(product.a.size() + product.b.size())};
  return EstimateCall(CostOfProduct(product.flops, product.b, kOtherCycles) + copies + kColdCode);
}

// A dense layer is a pointwise convolution over its rows, which oneDNN does a sixth faster.
Kernel MakeDenseLayer(const ops::MatMul& product, KernelBuilder& builder) {
  const MatMulShape& sizes = product.sizes;
  const int64_t rows = Product(sizes.batch) * sizes.m;
  const Strides strides = builder.layout(product.b).strides;
  return MakeProduct(
      builder,
      {.source = builder.ReadContiguous(product.a),
       .weights = product.b,
       .epilogue = product.epilogue,
       .layouts = {.source = ChannelsLast(DType::kFloat32, {1, sizes.k, rows}),
                   .weights = {DType::kFloat32, {sizes.n, sizes.k, 1}, {strides[1], strides[0], 1}},
                   .bias = {sizes.n},
                   .target = ChannelsLast(DType::kFloat32, {1, sizes.n, rows})}},
      ConvolutionOver({{{.input = rows, .output = rows}}}));
}

Kernel MakeMatMul(const ops::MatMul& product, KernelBuilder& builder) {
  if (IsDenseLayer(product)) return MakeDenseLayer(product, builder);
  const MatMulShape& sizes = product.sizes;
  const Input a = builder.Read(product.a, WholeMatrices(builder.layout(product.a)));
  const Input b = builder.Read(product.b, WholeMatrices(builder.layout(product.b)));
  Shape bias(sizes.batch.size() + 2, 1);
  bias.back() = sizes.n;
  return MakeProduct(
      builder,
      {.source = a,
       .weights = b,
       .epilogue = product.epilogue,
       .layouts = {.source = sizes.AsMatrices(builder.layout(a), false),
                   .weights = sizes.AsMatrices(builder.layout(b), true),
                   .bias = std::move(bias),
                   .target = Contiguous(DType::kFloat32, sizes.WithBatch(sizes.m, sizes.n))}},
      [](const Descriptors& d) {
        return dnnl::matmul::primitive_desc(OneDnnEngine(), d.source, d.weights, d.bias, d.target,
                                            d.attributes, /*allow_empty=*/true);
      });
}

}  // namespace

void OfferOneDnnProducts(Backend& backend) {
  const CandidateTraits widens = {.widens = true};
  backend.Offer<ops::Conv>(
      {.name = "convolution", .estimate = EstimateConv, .make = MakeConv, .traits = widens});
  backend.Offer<ops::ConvTranspose>({.name = "deconvolution",
                                     .estimate = EstimateConvTranspose,
                                     .make = MakeConvTranspose,
                                     .traits = widens});
  backend.Offer<ops::MatMul>(
      {.name = "matmul", .estimate = EstimateMatMul, .make = MakeMatMul, .traits = widens});
}

}  // namespace sluice
