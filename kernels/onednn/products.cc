// Convolution and matmul: what each is expected to cost, and how oneDNN is asked for it.

#include <algorithm>

#include "core/elementwise/formula_loop.h"
#include "kernels/geometry/matmul.h"
#include "kernels/geometry/window.h"
#include "kernels/onednn/fused_product.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/window.h"
#include "kernels/stock/compute/gemm.h"

namespace sluice {
namespace {

bool HasPlainStrides(const Layout& layout) {
  return std::ranges::all_of(layout.strides, [](int64_t stride) { return stride > 0; }) &&
         !MayOverlapItself(layout);
}

// Fitted beside the stock kernels; docs/performance.md has the method.
// At best both are close to the peak. oneDNN is ahead while the weights stay in the cache.
constexpr int64_t kCachedWeights = 48 << 10;  // Elements.
constexpr double kCachedCycles = 0.98;
constexpr double kStreamedCycles = 1.03;
constexpr double kOtherCycles = 1.15;   // Batched matmuls, few channels, dilated or 1-D windows.
constexpr double kWeightTraffic = 2.5;  // It does not fetch weights ahead of their use.
constexpr double kDepthwiseTapsPerCycle = 4.5;
constexpr Cost kColdCode = {.cycles = 20e3};  // Within a model, each layer has code of its own.

Cost CostOfProduct(const Task& task, double cycles) {
  return GemmCost(DType::kFloat32, cycles * task.analysis().flops,
                  kWeightTraffic * 4 * static_cast<double>(task.size(1)));
}

double BestCycles(const Task& task) {
  return task.size(1) <= kCachedWeights ? kCachedCycles : kStreamedCycles;
}

Cost CostOfConvolution(const Task& task) {
  if (task.name() == "ConvTranspose") return task.analysis().cost * 0.95;
  if (task.shape(1)[1] == 1 && task.shape(0)[1] > 1)
    return {.cycles = task.analysis().flops / 2 / kDepthwiseTapsPerCycle};
  const std::vector<WindowAxis>& axes = task.parameters<Convolution>().window.axes;
  const bool best = task.shape(0)[1] >= 8 && std::ranges::all_of(axes, [&](const WindowAxis& axis) {
                      return axis.kernel == 1 || (axis.dilation == 1 && axes.size() > 1);
                    });
  return CostOfProduct(task, best ? BestCycles(task) : kOtherCycles);
}

Cost CostOfCopy(const Layout& source, const Layout& target) {
  return SameOffsets(source, target) ? Cost() : FormulaLoop(source, target).cost();
}

absl::Status CheckConvolution(const Task& task) {
  if (absl::Status status = CheckProduct(task); !status.ok()) return status;
  const std::optional<Tensor>& weights = task.operand(1).constant;
  if (weights && !HasPlainStrides(weights->layout()))
    return absl::UnimplementedError("the weights are a broadcast or reversed view");
  return CheckWindow(task.parameters<Convolution>().window);
}

absl::StatusOr<Estimate> EstimateConv(const KernelBuilder& task) {
  if (absl::Status status = CheckConvolution(task); !status.ok()) return status;
  if (!task.operand(1).constant) return absl::UnimplementedError("the weights are not constant");
  // The stock kernel wants channels last too, so a change of layout costs both the same.
  return EstimateCall(task, CostOfConvolution(task) + kColdCode);
}

// `weights` is [groups, outputs, inputs, kernel...].
Operands ConvOperands(KernelBuilder& builder, Layout weights) {
  if (weights.shape[0] == 1) {
    weights.shape.erase(weights.shape.begin());
    weights.strides.erase(weights.strides.begin());
  }
  builder.Demand(0, ChannelsLast(DType::kFloat32, builder.shape(0)));
  builder.Produce(ChannelsLast(DType::kFloat32, builder.result().shape));
  return {
      builder.input(0), std::move(weights), true, {builder.result().shape[1]}, builder.output()};
}

DescribeProduct ConvolutionOver(const Window& window) {
  return [w = OneDnnWindow(window)](const Descriptors& d) {
    return dnnl::convolution_forward::primitive_desc(
        OneDnnEngine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
        d.source, d.weights, d.bias, d.target, w.strides, w.gaps, w.pads_before, w.pads_after,
        d.attributes, /*allow_empty=*/true);
  };
}

Kernel MakeConv(KernelBuilder& builder) {
  const auto& [window, groups] = builder.parameters<Convolution>();
  return MakeProduct(builder, ConvOperands(builder, InGroups(builder.input(1), groups)),
                     ConvolutionOver(window));
}

Kernel MakeConvTranspose(KernelBuilder& builder) {
  const auto& [window, groups] = builder.parameters<Convolution>();
  Layout weights = InGroups(builder.input(1), groups);
  std::swap(weights.shape[1], weights.shape[2]);
  std::swap(weights.strides[1], weights.strides[2]);
  return MakeProduct(builder, ConvOperands(builder, std::move(weights)),
                     [w = OneDnnWindow(window)](const Descriptors& d) {
                       return dnnl::deconvolution_forward::primitive_desc(
                           OneDnnEngine(), dnnl::prop_kind::forward_inference,
                           dnnl::algorithm::deconvolution_direct, d.source, d.weights, d.bias,
                           d.target, w.strides, w.gaps, w.pads_before, w.pads_after, d.attributes,
                           /*allow_empty=*/true);
                     });
}

bool IsDenseLayer(const KernelBuilder& task) {
  return task.operand(1).constant && task.rank(1) == 2 && HasPlainStrides(task.input(1));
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

absl::StatusOr<Estimate> EstimateMatMul(const KernelBuilder& task) {
  if (absl::Status status = CheckProduct(task); !status.ok()) return status;
  if (IsDenseLayer(task)) {
    return EstimateCall(task,
                        CostOfProduct(task, BestCycles(task)) + kColdCode +
                            CostOfCopy(task.input(0), Contiguous(DType::kFloat32, task.shape(0))));
  }
  Cost work = CostOfProduct(task, kOtherCycles) + kColdCode;
  for (const int input : {0, 1})
    work = work + CostOfCopy(task.input(input), WholeMatrices(task.input(input)));
  return EstimateCall(task, work);
}

// A dense layer is a pointwise convolution over its rows, which oneDNN does a sixth faster.
Kernel MakeDenseLayer(KernelBuilder& builder) {
  const auto& sizes = builder.parameters<MatMulShape>();
  const int64_t rows = Product(sizes.batch) * sizes.m;
  const Strides& strides = builder.input(1).strides;
  builder.DemandContiguous(0);
  return MakeProduct(
      builder,
      {.source = ChannelsLast(DType::kFloat32, {1, sizes.k, rows}),
       .weights = {DType::kFloat32, {sizes.n, sizes.k, 1}, {strides[1], strides[0], 1}},
       .packs_weights = true,
       .bias = {sizes.n},
       .target = ChannelsLast(DType::kFloat32, {1, sizes.n, rows})},
      ConvolutionOver({{{.input = rows, .output = rows}}}));
}

Kernel MakeMatMul(KernelBuilder& builder) {
  if (IsDenseLayer(builder)) return MakeDenseLayer(builder);
  const auto& sizes = builder.parameters<MatMulShape>();
  for (const int input : {0, 1}) builder.Demand(input, WholeMatrices(builder.input(input)));
  Operands operands = {.source = sizes.AsMatrices(builder.input(0), false),
                       .weights = sizes.AsMatrices(builder.input(1), true)};
  operands.target = Contiguous(DType::kFloat32, sizes.WithBatch(sizes.m, sizes.n));
  operands.bias.assign(operands.target.shape.size(), 1);
  operands.bias.back() = sizes.n;
  return MakeProduct(builder, operands, [](const Descriptors& d) {
    return dnnl::matmul::primitive_desc(OneDnnEngine(), d.source, d.weights, d.bias, d.target,
                                        d.attributes,
                                        /*allow_empty=*/true);
  });
}

}  // namespace

AcceleratedKernel OneDnnConv() { return {EstimateConv, MakeConv}; }
AcceleratedKernel OneDnnConvTranspose() { return {EstimateConv, MakeConvTranspose}; }
AcceleratedKernel OneDnnMatMul() { return {EstimateMatMul, MakeMatMul}; }

}  // namespace sluice
