// Convolution and matmul of unsigned bytes by signed ones, with VNNI or AMX.

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/ops/standard/quantization.h"
#include "kernels/onednn/convolution.h"
#include "kernels/onednn/kernels.h"
#include "kernels/onednn/packed_weights.h"

namespace sluice {
namespace {

constexpr int64_t kDepthUnit = 8;  // Between what VNNI and AMX pad a tap to.

bool IsKnownToBeZero(Operand zero_point) {
  return !zero_point ||
         (zero_point.is_constant() && std::ranges::all_of(ValuesAs<int32_t>(zero_point.values()),
                                                          [](int32_t zero) { return zero == 0; }));
}

template <class Product>
Estimate EstimateInBytes(const ops::Quantized<Product>& op) {
  const Convolution conv(op.product);
  if (!OneDnnMayUse(dnnl::cpu_isa::avx512_core_vnni) && !OneDnnMayUse(dnnl::cpu_isa::avx2_vnni))
    return Decline("its sums would saturate without VNNI");
  if (const std::string_view why = conv.WhyNot(); !why.empty()) return Decline(why);
  if (const std::string_view why = op.WhyNotScaled(conv.filters()); !why.empty())
    return Decline(why);
  if (conv.source().dtype() != DType::kUint8 || conv.weights().dtype() != DType::kInt8 ||
      !IsKnownToBeZero(op.right.zero_point)) {
    return Decline("it takes unsigned values, and signed weights whose zero point is 0");
  }
  if (!op.left.scale) return Decline("it would round the sums to float32");
  if (conv.epilogue().residual && op.result.scale)
    return Decline("it adds a residual only of the result's own type");
  const bool common = conv.is_common();
  const Load load = conv.LoadOf(DType::kInt8, RoundUp(conv.depth(), common ? kDepthUnit : 4));
  Estimate estimate = EstimateCall(load, conv.is_depthwise() ? "8-bit depthwise convolution"
                                         : common            ? "8-bit convolution"
                                                             : "uncommon 8-bit convolution");
  estimate.precision = "int8";
  return estimate;
}

// The arguments that oneDNN wants beside the two operands. Scales may be known only in each run.
class Factors {
 public:
  template <class Product>
  Factors(const ops::Quantized<Product>& op, const Convolution& conv, KernelBuilder& builder)
      : filters_(conv.filters()),
        scale_mask_(conv.groups() > 1 ? 3 : 1),
        has_own_scales_(op.right.scale.size() > 1),
        has_whole_bias_(conv.epilogue().bias && conv.epilogue().bias.dtype() == DType::kInt32),
        scratch_(builder.ReserveScratch(2 * filters_ * 4)) {
    const auto read = [&](Operand x, DType dtype) {
      return x ? builder.Read(x, Contiguous(dtype, x.shape())) : Input();
    };
    left_scale_ = read(op.left.scale, DType::kFloat32);
    right_scale_ = read(op.right.scale, DType::kFloat32);
    bias_ = read(conv.epilogue().bias, DType::kFloat32);
    const auto add = [&](int id, Operand x, DType dtype) {
      singles_.push_back({id, read(x, dtype), dtype});
    };
    if (!IsKnownToBeZero(op.left.zero_point))
      add(DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, op.left.zero_point, DType::kInt32);
    if (op.result.scale) add(DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST, op.result.scale, DType::kFloat32);
    if (!IsKnownToBeZero(op.result.zero_point))
      add(DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_DST, op.result.zero_point, DType::kInt32);
  }

  bool has_bias() const { return static_cast<bool>(bias_); }

  std::vector<Argument> Extras() const {
    std::vector<Argument> extras = {{DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
                                     DescriptorOf(Contiguous(DType::kFloat32, {filters_}))}};
    for (const Single& single : singles_)
      extras.push_back({single.id, DescriptorOf(Contiguous(single.dtype, {1}))});
    return extras;
  }

  void Declare(dnnl::primitive_attr& attributes) const {
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, scale_mask_);
    for (const Single& single : singles_) {
      if ((single.id & DNNL_ARG_ATTR_SCALES) != 0) {
        attributes.set_scales_mask(single.id & ~DNNL_ARG_ATTR_SCALES, 0);
      } else {
        attributes.set_zero_points_mask(single.id & ~DNNL_ARG_ATTR_ZERO_POINTS, 0);
      }
    }
  }

  // Gives the bias, and then the extras.
  void Prepare(const Call& call, std::span<const void*> data) const {
    auto* scales = reinterpret_cast<float*>(call.scratch + scratch_);
    const float left = *call.input<float>(left_scale_);
    const auto* right = call.input<float>(right_scale_);
    for (int64_t i = 0; i < filters_; ++i) scales[i] = left * right[has_own_scales_ ? i : 0];
    const auto* bias = call.input<float>(bias_);
    if (has_whole_bias_) {
      std::transform(bias, bias + filters_, scales, scales + filters_, std::multiplies());
      bias = scales + filters_;
    }
    data[0] = bias;
    data[1] = scales;
    for (size_t i = 0; i < singles_.size(); ++i) data[2 + i] = call.input(singles_[i].input);
  }

 private:
  struct Single {
    int id;
    Input input;
    DType dtype;
  };

  int64_t filters_;
  int scale_mask_;
  bool has_own_scales_;
  bool has_whole_bias_;  // In steps of the sums.
  int64_t scratch_;
  Input left_scale_;
  Input right_scale_;
  Input bias_;
  std::vector<Single> singles_;
};

template <class Product>
Kernel MakeInBytes(const ops::Quantized<Product>& op, KernelBuilder& builder) {
  const Convolution conv(op.product);
  const Input source = conv.ReadSource(DType::kUint8, builder);
  const Factors factors(op, conv, builder);
  const auto describe = [factors, describe = conv.Describer()](Descriptors descriptors) {
    factors.Declare(descriptors.attributes);
    return describe(std::move(descriptors));
  };
  auto product = std::make_shared<const FusedProduct>(
      builder, conv.DescriptorsFor(DType::kUint8, DType::kInt8, factors.has_bias(), builder),
      conv.epilogue(), describe, factors.Extras());
  auto weights =
      PackWeights(builder, conv.weights(), conv.ViewOfWeights(builder), product->weights());
  return [source, factors, product = std::move(product),
          weights = std::move(weights)](const Call& call) {
    std::array<const void*, 3 + FusedProduct::kMostExtras> data = {call.input(source),
                                                                   weights.get()};
    factors.Prepare(call, std::span(data).subspan(2));
    product->Run(call, data);
  };
}

}  // namespace

void OfferOneDnnQuantized(Backend& backend) {
  backend.Offer<ops::QuantizedConv>({.name = "8-bit convolution",
                                     .estimate = EstimateInBytes<ops::Conv>,
                                     .make = MakeInBytes<ops::Conv>});
  backend.Offer<ops::QuantizedMatMul>({.name = "8-bit dense layer",
                                       .estimate = EstimateInBytes<ops::MatMul>,
                                       .make = MakeInBytes<ops::MatMul>});
}

}  // namespace sluice
