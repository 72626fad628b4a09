#include "kernels/stock/window/depthwise_3x3.h"

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/window/depthwise_3x3.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// One vector of channels, along a line that has kLines lines of input.
template <int kLines, int kStride>
struct Strip {
  std::array<std::array<Vector, 3>, kLines> weights;
  Vector bias, low, high;
  std::array<const float*, kLines> lines;
  int64_t channels;
  float* output;

  // Outputs from `at` on, whose first tap is at `start`. Only taps kFirst to kLast are on the
  // image.
  template <int kPixels, int kFirst = 0, int kLast = 2>
  HWY_INLINE void Compute(int64_t at, int64_t start) const {
    std::array<Vector, kPixels> sums;
    HWY_UNROLL(4)
    for (int pixel = 0; pixel < kPixels; ++pixel) sums[pixel] = bias;
    HWY_UNROLL(3)
    for (int y = 0; y < kLines; ++y) {
      HWY_UNROLL(9)
      for (int x = kFirst; x <= (kPixels - 1) * kStride + kLast; ++x) {
        const Vector value = hn::LoadU(Tag(), lines[y] + (start + x) * channels);
        HWY_UNROLL(4)
        for (int pixel = 0; pixel < kPixels; ++pixel) {
          const int tap = x - pixel * kStride;
          if (tap >= 0 && tap < 3) sums[pixel] = hn::MulAdd(value, weights[y][tap], sums[pixel]);
        }
      }
    }
    HWY_UNROLL(4)
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      hn::StoreU(ClampKeepingNan(sums[pixel], low, high), Tag(), output + (at + pixel) * channels);
    }
  }
};

template <int kLines, int kStride>
void ComputeLine(const DepthwiseLine line) {
  const WindowAxis& axis = line.axis;
  const int64_t top = line.lines[0] == nullptr ? 1 : 0;
  const int64_t inside = axis.output - (axis.Position(axis.output - 1, 2) < axis.input ? 0 : 1);
  for (int64_t channel = 0; channel < line.channels; channel += kLanes) {
    Strip<kLines, kStride> strip;
    HWY_UNROLL(3)
    for (int y = 0; y < kLines; ++y) {
      strip.lines[y] = line.lines[top + y] + channel;
      HWY_UNROLL(3)
      for (int x = 0; x < 3; ++x) {
        strip.weights[y][x] =
            hn::LoadU(Tag(), line.weights + ((top + y) * 3 + x) * line.channels + channel);
      }
    }
    strip.bias = line.bias != nullptr ? hn::LoadU(Tag(), line.bias + channel) : hn::Zero(Tag());
    strip.low = hn::Set(Tag(), line.clamp.low);
    strip.high = hn::Set(Tag(), line.clamp.high);
    strip.channels = line.channels;
    strip.output = line.output + channel;

    const auto start = [&](int64_t at) { return at * kStride - axis.pad_before; };
    int64_t at = 0;
    if (axis.pad_before > 0) strip.template Compute<1, 1, 2>(at++, -1);
    for (; at + 4 <= inside; at += 4) strip.template Compute<4>(at, start(at));
    for (; at < inside; ++at) strip.template Compute<1>(at, start(at));
    if (at < axis.output) strip.template Compute<1, 0, 1>(at, start(at));
  }
}

void LineForTarget(const DepthwiseLine& line) {
  const bool whole = line.lines[0] != nullptr && line.lines[2] != nullptr;
  if (line.axis.stride == 1) return whole ? ComputeLine<3, 1>(line) : ComputeLine<2, 1>(line);
  whole ? ComputeLine<3, 2>(line) : ComputeLine<2, 2>(line);
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(LineForTarget);

void Depthwise3x3(const DepthwiseLine& line) { HWY_DYNAMIC_DISPATCH(LineForTarget)(line); }

}  // namespace sluice
#endif
