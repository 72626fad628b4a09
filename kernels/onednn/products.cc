// Convolution and matmul of floats: in float32, in bfloat16, and split.

#include <algorithm>

#include "kernels/onednn/convolution.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/packed_weights.h"
#include "kernels/onednn/split.h"
#include "kernels/onednn/window.h"

namespace sluice {
namespace {

constexpr int64_t kTileDepth = 32;  // Of AMX, in bfloat16.
constexpr Cost kSplitElement = {.cycles = 0.5, .bytes = 10};

constexpr std::string_view kWouldGrow = "it would hold the weights at twice their size or more";

// `source` gives its data in each run.
Kernel WithWeights(std::shared_ptr<const FusedProduct> product, auto source,
                   std::shared_ptr<const std::byte> weights, Input bias) {
  return [=, product = std::move(product), weights = std::move(weights)](const Call& call) {
    product->Run(call, std::array<const void*, 3>{source(call), weights.get(), call.input(bias)});
  };
}

auto AsItIs(Input input) {
  return [input](const Call& call) { return call.input(input); };
}

std::string_view WhyNotFloats(const Convolution& conv) {
  const std::string_view why = WhyNotOperands({conv.source(), conv.weights()});
  return why.empty() ? conv.WhyNot() : why;
}

std::string_view WhyNotInPairs(const Convolution& conv) {
  if (const std::string_view why = WhyNotFloats(conv); !why.empty()) return why;
  // It would pair the last with the next pixel's first, whose NaN even a weight of 0 passes on.
  return conv.depth() % 2 != 0 ? "it takes the terms of a sum in pairs" : "";
}

Estimate EstimateInFloat32(const Convolution& conv) {
  if (AreCompact(conv.weights())) return Decline(kWouldGrow);
  if (const std::string_view why = WhyNotFloats(conv); !why.empty()) return Decline(why);
  return EstimateCall(conv.LoadOf(DType::kFloat32, conv.depth()),
                      conv.is_depthwise() ? "depthwise convolution"
                      : conv.is_common()  ? "convolution"
                                          : "uncommon convolution");
}

Estimate EstimateInBFloat16(const Convolution& conv) {
  if (AreCompact(conv.weights()) && conv.weights().dtype() != DType::kBFloat16)
    return Decline(kWouldGrow);
  if (const std::string_view why = WhyNotInPairs(conv); !why.empty()) return Decline(why);
  const bool common = conv.is_common();
  const Load load =
      conv.LoadOf(DType::kBFloat16, RoundUp(conv.depth(), common ? kTileDepth / 2 : 2));
  return InBFloat16(
      EstimateCall(load, common ? "bfloat16 convolution" : "uncommon bfloat16 convolution"),
      conv.source());
}

Kernel MakeIn(DType dtype, const Convolution& conv, KernelBuilder& builder) {
  const Input source = conv.ReadSource(dtype, builder);
  const Input bias = builder.ReadContiguous(conv.epilogue().bias);
  auto product = std::make_shared<const FusedProduct>(
      builder, conv.DescriptorsFor(dtype, dtype, static_cast<bool>(bias), builder), conv.epilogue(),
      conv.Describer());
  auto weights =
      PackWeights(builder, conv.weights(), conv.ViewOfWeights(builder), product->weights());
  return WithWeights(std::move(product), AsItIs(source), std::move(weights), bias);
}

Estimate EstimateSplit(const Convolution& conv) {
  if (AreCompact(conv.weights())) return Decline(kWouldGrow);
  if (const std::string_view why = WhyNotInPairs(conv); !why.empty()) return Decline(why);
  Load load = conv.LoadOf(DType::kBFloat16, RoundUp(3 * conv.depth(), kTileDepth));
  load.data_bytes *= 3;
  Estimate estimate = EstimateCall(load, "split convolution");
  estimate.work = kSplitElement * static_cast<double>(conv.source().size());
  estimate.needs = Precision::kHigh;
  estimate.precision = "split float32";
  return estimate;
}

Kernel MakeSplit(const Convolution& conv, KernelBuilder& builder) {
  const Input source = conv.ReadSource(DType::kFloat32, builder);
  const Input bias = builder.ReadContiguous(conv.epilogue().bias);
  auto product = std::make_shared<const FusedProduct>(
      builder,
      conv.DescriptorsFor(DType::kBFloat16, DType::kBFloat16, static_cast<bool>(bias), builder, 3),
      conv.epilogue(), conv.Describer());
  auto weights = PackSplitWeights(builder, conv.weights(), conv.ViewOfWeights(builder),
                                  conv.groups() > 1 ? 2 : 1, product->weights());
  const auto split = [source, depth = conv.depth(), rows = conv.source().size() / conv.depth(),
                      scratch =
                          builder.ReserveScratch(conv.source().size() * 6)](const Call& call) {
    std::byte* parts = call.scratch + scratch;
    call.team.ParallelFor(rows, kSplitElement * static_cast<double>(depth),
                          [&](int64_t begin, int64_t end) {
                            SplitRows(Side::kSource, call.input<float>(source) + begin * depth,
                                      end - begin, depth, parts + begin * depth * 6);
                          });
    return parts;
  };
  return WithWeights(std::move(product), split, std::move(weights), bias);
}

Estimate EstimateConvTranspose(const ops::ConvTranspose& conv) {
  for (const std::string_view why : {WhyNotOperands({conv.image, conv.weights}),
                                     WhyNotWindow(conv.window), WhyNotPacked(conv.weights)}) {
    if (!why.empty()) return Decline(why);
  }
  return EstimateCall({.flops = conv.flops,
                       .elements = static_cast<double>(Product(conv.outputs[0].shape)),
                       .weight_bytes = 4 * static_cast<double>(conv.weights.size())},
                      "deconvolution");
}

Kernel MakeConvTranspose(const ops::ConvTranspose& conv, KernelBuilder& builder) {
  Layout plain = InGroups(builder.layout(conv.weights), conv.groups);
  std::swap(plain.shape[1], plain.shape[2]);
  std::swap(plain.strides[1], plain.strides[2]);
  plain = WithoutLoneGroup(std::move(plain));
  const Input image = builder.Read(conv.image, ChannelsLast(DType::kFloat32, conv.image.shape()));
  const Input bias = builder.ReadContiguous(conv.epilogue.bias);
  builder.Produce(ChannelsLast(DType::kFloat32, conv.outputs[0].shape));
  auto product = std::make_shared<const FusedProduct>(
      builder,
      Descriptors{DescriptorOf(builder.layout(image)), AnyLayout(DType::kFloat32, plain.shape),
                  bias ? DescriptorOf(builder.layout(bias)) : Descriptor(),
                  DescriptorOf(builder.output())},
      conv.epilogue, [w = OneDnnWindow(conv.window)](const Descriptors& d) {
        return dnnl::deconvolution_forward::primitive_desc(
            OneDnnEngine(), dnnl::prop_kind::forward_inference,
            dnnl::algorithm::deconvolution_direct, d.source, d.weights, d.bias, d.target, w.strides,
            w.gaps, w.pads_before, w.pads_after, d.attributes, /*allow_empty=*/true);
      });
  auto weights = PackWeights(builder, conv.weights, plain, product->weights());
  return WithWeights(std::move(product), AsItIs(image), std::move(weights), bias);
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

// Its operands are mostly views of heads, which it needs copied.
Estimate EstimateMatMul(const ops::MatMul& product) {
  if (product.b.rank() == 2 && WhyNotPacked(product.b).empty())
    return Decline("it is a dense layer");
  if (AreCompact(product.b)) return Decline(kWouldGrow);
  for (const std::string_view why :
       {WhyNotOperands({product.a, product.b}), WhyNotEpilogue(product.epilogue)}) {
    if (!why.empty()) return Decline(why);
  }
  return EstimateCall({.flops = product.flops,
                       .elements = static_cast<double>(product.a.size() + product.b.size())},
                      "matmul");
}

Kernel MakeMatMul(const ops::MatMul& product, KernelBuilder& builder) {
  const MatMulShape& sizes = product.sizes;
  const Input a = builder.Read(product.a, WholeMatrices(builder.layout(product.a)));
  const Input b = builder.Read(product.b, WholeMatrices(builder.layout(product.b)));
  const Input bias = builder.ReadContiguous(product.epilogue.bias);
  Shape row(sizes.batch.size() + 2, 1);
  row.back() = sizes.n;
  auto fused = std::make_shared<const FusedProduct>(
      builder,
      Descriptors{DescriptorOf(sizes.AsMatrices(builder.layout(a), false)),
                  DescriptorOf(sizes.AsMatrices(builder.layout(b), true)),
                  bias ? DescriptorOf(Contiguous(DType::kFloat32, row)) : Descriptor(),
                  DescriptorOf(Contiguous(DType::kFloat32, sizes.WithBatch(sizes.m, sizes.n)))},
      product.epilogue, [](const Descriptors& d) {
        return dnnl::matmul::primitive_desc(OneDnnEngine(), d.source, d.weights, d.bias, d.target,
                                            d.attributes, /*allow_empty=*/true);
      });
  return [a, b, bias, fused = std::move(fused)](const Call& call) {
    fused->Run(call, std::array<const void*, 3>{call.input(a), call.input(b), call.input(bias)});
  };
}

// `names` are for float32, bfloat16 and split.
template <class Op>
void OfferAsConvolution(Backend& backend, const std::array<std::string_view, 3>& names) {
  const auto offer = [&](std::string_view name, auto estimate, auto make,
                         const CandidateTraits& traits) {
    backend.Offer<Op>(
        {.name = name,
         .estimate = [=](const Op& op) { return estimate(Convolution(op)); },
         .make = [=](const Op& op,
                     KernelBuilder& builder) { return make(Convolution(op), builder); },
         .traits = traits});
  };
  offer(names[0], EstimateInFloat32, std::bind_front(MakeIn, DType::kFloat32), {.widens = true});
  offer(names[1], EstimateInBFloat16, std::bind_front(MakeIn, DType::kBFloat16),
        {.widens = true, .writes_narrow = true, .needs_reuse = true});
  offer(names[2], EstimateSplit, MakeSplit, {.widens = true, .needs_reuse = true});
}

}  // namespace

void OfferOneDnnProducts(Backend& backend) {
  OfferAsConvolution<ops::Conv>(backend,
                                {"convolution", "bfloat16 convolution", "split convolution"});
  OfferAsConvolution<ops::MatMul>(backend,
                                  {"dense layer", "bfloat16 dense layer", "split dense layer"});
  const CandidateTraits widens = {.widens = true};
  backend.Offer<ops::ConvTranspose>({.name = "deconvolution",
                                     .estimate = EstimateConvTranspose,
                                     .make = MakeConvTranspose,
                                     .traits = widens});
  backend.Offer<ops::MatMul>(
      {.name = "matmul", .estimate = EstimateMatMul, .make = MakeMatMul, .traits = widens});
}

}  // namespace sluice
