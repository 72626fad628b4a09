#include "kernels/stock/quantized/scaling.h"

namespace sluice {
namespace {

Operand IfOfType(Operand x, DType dtype) { return x && x.dtype() == dtype ? x : Operand(); }

}  // namespace

Clamp InSteps(const std::optional<Clamp>& clamp, const Steps& result) {
  return clamp ? Clamp{clamp->low / result.scale, clamp->high / result.scale} : Clamp();
}

Scaling::Scaling(Operand right_scale, const Epilogue& epilogue, const ops::Quantization& result,
                 int64_t columns, KernelBuilder& builder)
    : right_scales_(right_scale, builder),
      real_bias_(IfOfType(epilogue.bias, DType::kFloat32), builder),
      integer_bias_(IfOfType(epilogue.bias, DType::kInt32), builder),
      residual_(builder.Read(epilogue.residual,
                             {DType::kFloat32, builder.output().shape, builder.output().strides})),
      clamp_(epilogue.clamp),
      result_(result, builder.output().dtype, builder),
      columns_(columns),
      scratch_(builder.ReserveScratch(2 * (columns + Rescaling::kSlack) * 4)) {
  if (residual_) builder.Overwrite(residual_);
}

Rescaling Scaling::Prepare(const Call& call, float left_scale) const {
  const Steps result = result_.Get(call);
  const size_t padded = columns_ + Rescaling::kSlack;
  const std::span factors(reinterpret_cast<float*>(call.scratch + scratch_), padded);
  const std::span addends(factors.data() + padded, padded);
  right_scales_.Spread(call, 1, factors.first(columns_),
                       [=](float scale) { return left_scale * scale / result.scale; });
  // With nothing else to add, each product is rounded just once, to a whole number.
  const float origin =
      kBytes.contains(result.dtype) && !real_bias_ && !residual_ ? kWholeOrigin : 0;
  real_bias_.Spread(call, 0, addends.first(columns_),
                    [=](float bias) { return origin + bias / result.scale; });
  for (const std::span<float> each : {factors, addends})
    std::ranges::fill(each.last(Rescaling::kSlack), 0);  // A stray denormal would be slow.
  return {.factors = factors.data(),
          .addends = addends.data(),
          .origin = origin,
          .residual = call.input<float>(residual_),
          .clamp = InSteps(clamp_, result),
          .result = result,
          .output = call.output(),
          .row_step = columns_};
}

}  // namespace sluice
