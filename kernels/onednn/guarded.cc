// Pooling, softmax, layer normalisation and activations. oneDNN's versions mishandle NaN and
// infinity, each in its own way, so they get only tame inputs; the stock kernel takes the rest.

#include <atomic>

#include "core/elementwise/formula.h"
#include "kernels/geometry/normalization.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/window.h"
#include "kernels/stock/compute/row_loops.h"

namespace sluice {
namespace {

constexpr auto kInference = dnnl::prop_kind::forward_inference;
constexpr float kTame = 1e12F;  // Even its cube is finite.
constexpr Cost kScanElement = {.cycles = 0.15, .bytes = 4};

bool IsTame(const float* values, int64_t count, Team& team) {
  std::atomic<bool> tame = true;
  team.ParallelFor(count, kScanElement, [&](int64_t begin, int64_t end) {
    if (!AllBelow(values + begin, end - begin, kTame)) tame = false;
  });
  return tame;
}

// `ids` names the node's inputs, whose first is dense.
Kernel Guarded(KernelBuilder& builder, const dnnl::primitive_desc& descriptor,
               const std::vector<int>& ids, Kernel stock) {
  RequireOptimized(descriptor);
  std::vector<Argument> arguments = {{DNNL_ARG_DST, descriptor.dst_desc()}};
  for (const int id : ids)
    arguments.push_back({id, descriptor.query_md(dnnl::query::exec_arg_md, id)});
  return
      [primitive = std::make_shared<const Primitive>(builder, descriptor, std::move(arguments)),
       stock = std::move(stock), count = builder.size(0), inputs = ids.size()](const Call& call) {
        if (!IsTame(call.input<float>(0), count, call.team)) return stock(call);
        const std::array<const void*, 4> data = {call.outputs[0], call.input(0), call.input(1),
                                                 call.input(2)};
        primitive->Execute(OneDnnThreads(call.team), call, std::span(data).first(1 + inputs));
      };
}

// Measured against the stock kernels, these do the same work no faster, and the scan comes on top.
absl::StatusOr<Estimate> EstimateGuarded(const KernelBuilder& task) {
  if (absl::Status status = CheckOperands(task); !status.ok()) return status;
  return EstimateCall(task,
                      task.analysis().cost + kScanElement * static_cast<double>(task.size(0)));
}

absl::StatusOr<Estimate> EstimatePool(const KernelBuilder& task) {
  const auto& [window, kind] = task.parameters<Pooling>();
  if (task.analysis().outputs.size() > 1) return absl::UnimplementedError("it gives no indices");
  if (absl::Status status = CheckWindow(window); !status.ok()) return status;
  if (kind == PoolKind::kAverageWithPadding &&
      OneDnnWindow(window).pads_after != window.Each(&WindowAxis::pad_after)) {
    return absl::UnimplementedError("it would count what ceil_mode adds as padding");
  }
  return EstimateGuarded(task);
}

Kernel WrapPool(KernelBuilder& builder, Kernel stock) {
  const auto& [window, kind] = builder.parameters<Pooling>();
  const dnnl::algorithm algorithm = kind == PoolKind::kMax ? dnnl::algorithm::pooling_max
                                    : kind == PoolKind::kAverage
                                        ? dnnl::algorithm::pooling_avg_exclude_padding
                                        : dnnl::algorithm::pooling_avg_include_padding;
  const OneDnnWindow w(window);
  const OneDnnThreads threads(builder.team());
  return Guarded(builder,
                 dnnl::pooling_forward::primitive_desc(
                     OneDnnEngine(), kInference, algorithm, DescriptorOf(builder.input(0)),
                     DescriptorOf(builder.output()), w.strides, w.kernel, w.gaps, w.pads_before,
                     w.pads_after, PrimitiveAttributes(), true),
                 {DNNL_ARG_SRC}, std::move(stock));
}

Descriptor Matrix(int64_t rows, int64_t columns) {
  return DescriptorOf(Contiguous(DType::kFloat32, {rows, columns}));
}

Kernel WrapSoftmax(KernelBuilder& builder, Kernel stock) {
  const auto& rows = builder.parameters<SoftmaxShape>();
  const Descriptor matrix = Matrix(rows.rows, rows.length);
  const OneDnnThreads threads(builder.team());
  return Guarded(
      builder,
      dnnl::softmax_forward::primitive_desc(
          OneDnnEngine(), kInference,
          rows.logarithm ? dnnl::algorithm::softmax_log : dnnl::algorithm::softmax_accurate, matrix,
          matrix, 1, PrimitiveAttributes(), true),
      {DNNL_ARG_SRC}, std::move(stock));
}

Kernel WrapLayerNorm(KernelBuilder& builder, Kernel stock) {
  const auto& rows = builder.parameters<LayerNormShape>();
  const Descriptor matrix = Matrix(rows.rows, rows.length);
  auto flags = dnnl::normalization_flags::use_scale;
  std::vector<int> ids = {DNNL_ARG_SRC, DNNL_ARG_SCALE};
  if (builder.has(2)) {
    flags |= dnnl::normalization_flags::use_shift;
    ids.push_back(DNNL_ARG_SHIFT);
  }
  const OneDnnThreads threads(builder.team());
  return Guarded(builder,
                 dnnl::layer_normalization_forward::primitive_desc(
                     OneDnnEngine(), kInference, matrix, matrix, rows.epsilon, flags,
                     PrimitiveAttributes(), true),
                 ids, std::move(stock));
}

dnnl::algorithm ActivationOf(const Task& task) {
  const std::string_view function = task.parameters<Formula>().sole_function();
  if (function == "Relu") return dnnl::algorithm::eltwise_relu;
  if (function == "Sigmoid") return dnnl::algorithm::eltwise_logistic;
  if (function == "Tanh") return dnnl::algorithm::eltwise_tanh;
  if (function == "Gelu") return dnnl::algorithm::eltwise_gelu_erf;
  if (function == "GeluTanh") return dnnl::algorithm::eltwise_gelu_tanh;
  return dnnl::algorithm::undef;
}

absl::StatusOr<Estimate> EstimateActivation(const KernelBuilder& task) {
  if (task.dtype(0) == DType::kFloat32 && ActivationOf(task) == dnnl::algorithm::undef) {
    return absl::UnimplementedError("the activation is fused with other elementwise nodes");
  }
  return EstimateGuarded(task);
}

Kernel WrapActivation(KernelBuilder& builder, Kernel stock) {
  if (!SameOffsets(builder.input(0), builder.output()))
    Fail(absl::StatusCode::kUnimplemented, "the input is not dense");
  const Descriptor elements = Matrix(1, builder.size(0));
  const OneDnnThreads threads(builder.team());
  return Guarded(builder,
                 dnnl::eltwise_forward::primitive_desc(OneDnnEngine(), kInference,
                                                       ActivationOf(builder), elements, elements,
                                                       0.0F, 0.0F, PrimitiveAttributes(), true),
                 {DNNL_ARG_SRC}, std::move(stock));
}

}  // namespace

AcceleratedKernel OneDnnPool() { return {.estimate = EstimatePool, .wrap = WrapPool}; }
AcceleratedKernel OneDnnSoftmax() { return {.estimate = EstimateGuarded, .wrap = WrapSoftmax}; }
AcceleratedKernel OneDnnLayerNorm() { return {.estimate = EstimateGuarded, .wrap = WrapLayerNorm}; }
AcceleratedKernel OneDnnActivation() {
  return {.estimate = EstimateActivation, .wrap = WrapActivation};
}

}  // namespace sluice
