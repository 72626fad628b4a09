#include "kernels/stock/gemm/panel_widener.h"

#include "core/elementwise/copy.h"
#include "core/simd/isa.h"
#include "kernels/stock/gemm/gemm_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/gemm/panel_widener.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// With the roundings of DequantizeLinear. A panel is two vectors wide.
template <class Byte>
void Dequantize(const Byte* panel, int64_t depth, const float* scales, const float* zeros,
                float* output) {
  const hn::ScalableTag<float> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  const std::array scale = {hn::LoadU(d, scales), hn::LoadU(d, scales + kLanes)};
  const std::array zero = {hn::LoadU(d, zeros), hn::LoadU(d, zeros + kLanes)};
  for (int64_t row = 0; row < depth; ++row) {
    HWY_UNROLL(2)
    for (size_t side = 0; side < 2; ++side, panel += kLanes, output += kLanes) {
      const auto bytes = hn::LoadU(hn::Rebind<Byte, decltype(d)>(), panel);
      const auto steps = hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), bytes));
      hn::StoreU(hn::Mul(hn::Sub(steps, zero[side]), scale[side]), d, output);
    }
  }
}

void DequantizeForTarget(DType dtype, const void* panel, int64_t depth, const float* scales,
                         const float* zeros, float* output) {
  if (dtype == DType::kInt8)
    return Dequantize(static_cast<const int8_t*>(panel), depth, scales, zeros, output);
  Dequantize(static_cast<const uint8_t*>(panel), depth, scales, zeros, output);
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(DequantizeForTarget);

PanelWidener::PanelWidener(DType stored, const WeightSteps& steps, int64_t columns)
    : stored_(stored),
      width_(FindGemmLoops(DType::kFloat32).panel_width),
      cast_(stored, DType::kFloat32) {
  if (!steps.scale) return;
  const auto spread = [&](Operand x) {
    std::vector<float> values = x ? ValuesAs<float>(x.values()) : std::vector<float>{0};
    values.resize(RoundUp(columns, width_), float{values.back()});
    return values;
  };
  scales_ = spread(steps.scale);
  zeros_ = spread(steps.zero_point);
}

void PanelWidener::Widen(const std::byte* panel, int64_t depth, int64_t column,
                         float* output) const {
  if (scales_.empty()) return cast_(panel, output, depth * width_);
  HWY_DYNAMIC_DISPATCH(DequantizeForTarget)(stored_, panel, depth, &scales_[column],
                                            &zeros_[column], output);
}

}  // namespace sluice
#endif
