// Pooling, softmax, layer normalisation and activations. oneDNN's versions mishandle NaN and
// infinity, each in its own way, so they get only moderate numbers; a fallback takes the rest.

#include "core/ops/elementwise.h"
#include "core/ops/standard/normalizations.h"
#include "core/ops/standard/pools.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/magnitude.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/window.h"

namespace sluice {
namespace {

constexpr auto kInference = dnnl::prop_kind::forward_inference;

// The rates include the scan.
Estimate EstimateGuarded(Operand input, double elements, std::string_view priced_as) {
  if (const std::string_view why = WhyNotOperands({input}); !why.empty()) return Decline(why);
  return EstimateCall(
      {.elements = elements, .data_bytes = StreamedBytes(input.shape(), DType::kFloat32)},
      priced_as);
}

Estimate EstimateGuarded(Operand input, std::string_view priced_as) {
  return EstimateGuarded(input, static_cast<double>(input.size()), priced_as);
}

// A primitive that shares its operands with the fallback.
class Guarded {
 public:
  Guarded(Operand source, KernelBuilder& builder)
      : builder_(builder), fallback_(builder.MakeFallback()), count_(source.size()) {
    inputs_[0] = builder.Shared(source);
  }

  // Declines unless the fallback has the source and the output as the primitive will read them.
  void RequireLayouts(const Layout& source, const Layout& output) const {
    if (!SameOffsets(builder_.layout(inputs_[0]), source) ||
        !SameOffsets(builder_.output(), output))
      Fail(absl::StatusCode::kUnimplemented, "the input is not dense");
  }

  // `scale` and `shift` are a layer normalisation's.
  Kernel Finish(const dnnl::primitive_desc& descriptor, Operand scale = {}, Operand shift = {}) && {
    RequireOptimized(descriptor);
    inputs_[1] = builder_.Shared(scale);
    inputs_[2] = builder_.Shared(shift);
    std::vector<Argument> arguments = {{DNNL_ARG_DST, descriptor.dst_desc()}};
    for (const int id : {DNNL_ARG_SRC, DNNL_ARG_SCALE, DNNL_ARG_SHIFT}) {
      if (!inputs_[arguments.size() - 1]) break;
      arguments.push_back({id, descriptor.query_md(dnnl::query::exec_arg_md, id)});
    }
    return [used = arguments.size(), inputs = inputs_, count = count_,
            primitive = std::make_shared<const Primitive>(builder_, descriptor, arguments),
            fallback = std::move(fallback_)](const Call& call) {
      if (!AllModerate(call.input<float>(inputs[0]), count, call.team)) return fallback(call);
      const std::array<const void*, 4> data = {call.outputs[0], call.input(inputs[0]),
                                               call.input(inputs[1]), call.input(inputs[2])};
      primitive->Execute(OneDnnThreads(call.team), call, std::span(data).first(used));
    };
  }

 private:
  KernelBuilder& builder_;
  Kernel fallback_;
  int64_t count_;
  std::array<Input, 3> inputs_;
};

Estimate EstimatePool(const ops::Pool& pool) {
  if (pool.outputs.size() > 1) return Decline("it gives no indices");
  if (const std::string_view why = WhyNotWindow(pool.window); !why.empty()) return Decline(why);
  if (pool.kind == PoolKind::kAverageWithPadding &&
      OneDnnWindow(pool.window).pads_after != pool.window.Each(&WindowAxis::pad_after)) {
    return Decline("it would count what ceil_mode adds as padding");
  }
  return EstimateGuarded(pool.image, pool.taps(),
                         pool.kind == PoolKind::kMax ? "max pooling" : "average pooling");
}

Kernel MakePool(const ops::Pool& pool, KernelBuilder& builder) {
  const Layout image = ChannelsLast(DType::kFloat32, pool.image.shape());
  const Layout output = ChannelsLast(DType::kFloat32, pool.outputs[0].shape);
  Guarded kernel(pool.image, builder);
  kernel.RequireLayouts(image, output);
  const dnnl::algorithm algorithm = pool.kind == PoolKind::kMax ? dnnl::algorithm::pooling_max
                                    : pool.kind == PoolKind::kAverage
                                        ? dnnl::algorithm::pooling_avg_exclude_padding
                                        : dnnl::algorithm::pooling_avg_include_padding;
  const OneDnnWindow w(pool.window);
  const OneDnnThreads threads(builder.team());
  return std::move(kernel).Finish(dnnl::pooling_forward::primitive_desc(
      OneDnnEngine(), kInference, algorithm, DescriptorOf(image), DescriptorOf(output), w.strides,
      w.kernel, w.gaps, w.pads_before, w.pads_after, PrimitiveAttributes(), true));
}

Descriptor Matrix(int64_t rows, int64_t columns) {
  return DescriptorOf(Contiguous(DType::kFloat32, {rows, columns}));
}

Estimate EstimateSoftmax(const ops::Softmax& op) { return EstimateGuarded(op.input, "softmax"); }

Kernel MakeSoftmax(const ops::Softmax& op, KernelBuilder& builder) {
  const Layout rows = WithInnermost(DType::kFloat32, op.input.shape(), op.axis);
  Guarded kernel(op.input, builder);
  kernel.RequireLayouts(rows, rows);
  const Descriptor matrix = Matrix(op.rows(), op.length());
  const OneDnnThreads threads(builder.team());
  return std::move(kernel).Finish(dnnl::softmax_forward::primitive_desc(
      OneDnnEngine(), kInference, dnnl::algorithm::softmax_accurate, matrix, matrix, 1,
      PrimitiveAttributes(), true));
}

Estimate EstimateLayerNorm(const ops::LayerNorm& op) {
  if (!op.is_plain()) return Decline("it gives one output, and takes a scale for a whole row");
  return EstimateGuarded(op.input, "layer normalization");
}

Kernel MakeLayerNorm(const ops::LayerNorm& op, KernelBuilder& builder) {
  const Layout rows = Contiguous(DType::kFloat32, op.input.shape());
  Guarded kernel(op.input, builder);
  kernel.RequireLayouts(rows, rows);
  const Descriptor matrix = Matrix(op.rows(), op.length());
  auto flags = dnnl::normalization_flags::use_scale;
  if (op.bias) flags |= dnnl::normalization_flags::use_shift;
  const OneDnnThreads threads(builder.team());
  return std::move(kernel).Finish(dnnl::layer_normalization_forward::primitive_desc(
                                      OneDnnEngine(), kInference, matrix, matrix, op.epsilon, flags,
                                      PrimitiveAttributes(), true),
                                  op.scale, op.bias);
}

dnnl::algorithm ActivationOf(const Elementwise& op) {
  const std::string_view function = op.formula.sole_function();
  if (function == "Relu") return dnnl::algorithm::eltwise_relu;
  if (function == "Sigmoid") return dnnl::algorithm::eltwise_logistic;
  if (function == "Tanh") return dnnl::algorithm::eltwise_tanh;
  if (function == "GeluTanh") return dnnl::algorithm::eltwise_gelu_tanh;
  return dnnl::algorithm::undef;
}

Estimate EstimateActivation(const Elementwise& op) {
  if (op.formula.sole_function() == "Gelu")
    return Decline("its erf is less accurate than the standard's tests ask");
  if (op.inputs[0].dtype() != DType::kFloat32) return Decline(kFloat32Only);
  return EstimateGuarded(op.inputs[0], op.formula.sole_function());
}

Kernel MakeActivation(const Elementwise& op, KernelBuilder& builder) {
  Guarded kernel(op.inputs[0], builder);
  kernel.RequireLayouts(builder.output(), builder.output());
  const Descriptor elements = Matrix(1, op.inputs[0].size());
  const OneDnnThreads threads(builder.team());
  return std::move(kernel).Finish(
      dnnl::eltwise_forward::primitive_desc(OneDnnEngine(), kInference, ActivationOf(op), elements,
                                            elements, 0.0F, 0.0F, PrimitiveAttributes(), true));
}

}  // namespace

void OfferOneDnnGuarded(Backend& backend) {
  const CandidateTraits widens = {.widens = true};
  backend.Offer<ops::Pool>(
      {.name = "pooling", .estimate = EstimatePool, .make = MakePool, .traits = widens});
  // Its LogSoftmax rounds the logarithm of a probability near 1 to zero.
  backend.Offer<ops::Softmax>({.name = "softmax",
                               .estimate = EstimateSoftmax,
                               .make = MakeSoftmax,
                               .traits = {.widens = true, .ops = {"Softmax"}}});
  backend.Offer<ops::LayerNorm>({.name = "layer normalization",
                                 .estimate = EstimateLayerNorm,
                                 .make = MakeLayerNorm,
                                 .traits = widens});
  backend.Offer<Elementwise>({.name = "eltwise",
                              .estimate = EstimateActivation,
                              .make = MakeActivation,
                              .traits = {.ops = {"Gelu", "Relu", "Sigmoid", "Tanh"}}});
}

}  // namespace sluice
