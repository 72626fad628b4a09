#include "kernels/stock/window/depthwise_line.h"

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/window/depthwise_line.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Indices = hn::RebindToSigned<Tag>;
using Vector = hn::Vec<Tag>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// With the widest row of a filter and one input, that is 15 of the 16 registers.
constexpr int kPixels = 7;

// The rows of the filter that are on the image.
struct Rows {
  InputLines inputs;
  InputLines weights;
  int count = 0;
};

// The outputs from `at` on, for every channel. At an edge, some of them or of their taps are
// missing.
template <int kTaps, int kStride, bool kGrouped, bool kAtEdge>
HWY_INLINE void ComputePixels(const DepthwiseLine& line, const Rows& rows, int64_t at) {
  constexpr int kSpan = (kPixels - 1) * kStride + kTaps;
  const int64_t channels = line.channels;
  const int64_t start = line.axis.Position(at, 0);
  const int64_t count = line.axis.output - at;
  const int64_t members = kGrouped ? line.members : 1;
  const auto firsts =  // The first lane of each lane's group.
      hn::And(hn::Iota(Indices(), 0), hn::Set(Indices(), static_cast<int32_t>(-members)));
  uint32_t present = 0;
  for (int x = 0; kAtEdge && x < kSpan; ++x)
    present |= start + x >= 0 && start + x < line.axis.input ? 1U << x : 0;

  // The last vector overlaps the one before it, unless the channels fill whole ones.
  for (int64_t next = 0; next < channels; next += kLanes) {
    const int64_t channel = std::min(next, channels - kLanes);
    std::array<Vector, kPixels> sums;
    const Vector bias =
        line.bias != nullptr ? hn::LoadU(Tag(), line.bias + channel) : hn::Zero(Tag());
    HWY_UNROLL(7)
    for (int pixel = 0; pixel < kPixels; ++pixel) sums[pixel] = bias;

    for (int64_t step = 0, row = 0, member = 0; step < rows.count * members; ++step) {
      const auto sources = hn::IndicesFromVec(
          Tag(), hn::Or(firsts, hn::Set(Indices(), static_cast<int32_t>(member))));
      const float* filter = rows.weights[row] + member * kTaps * channels + channel;
      std::array<Vector, kTaps> weights;
      HWY_UNROLL(7)
      for (int tap = 0; tap < kTaps; ++tap)
        weights[tap] = hn::LoadU(Tag(), filter + tap * channels);
      int64_t offset = start * channels + channel;
      const float* input = rows.inputs[row];
      HWY_UNROLL(19)
      for (int x = 0; x < kSpan; ++x, offset += channels) {
        if (kAtEdge && (present >> x & 1) == 0) continue;
        Vector value = hn::LoadU(Tag(), input + offset);
        if constexpr (kGrouped) value = hn::TableLookupLanes(value, sources);
        HWY_UNROLL(7)
        for (int pixel = 0; pixel < kPixels; ++pixel) {
          const int tap = x - pixel * kStride;
          if (tap >= 0 && tap < kTaps) sums[pixel] = hn::MulAdd(value, weights[tap], sums[pixel]);
        }
      }
      if (++member < members) continue;
      member = 0;
      ++row;
    }

    const Vector low = hn::Set(Tag(), line.clamp.low);
    const Vector high = hn::Set(Tag(), line.clamp.high);
    float* output = line.output + at * channels + channel;
    HWY_UNROLL(7)
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      if (!kAtEdge || pixel < count)
        hn::StoreU(ClampKeepingNan(sums[pixel], low, high), Tag(), output + pixel * channels);
    }
  }
}

template <int kTaps, int kStride, bool kGrouped = false>
void ComputeLine(const DepthwiseLine line) {
  Rows rows;
  for (int64_t row = 0; row < kMostDepthwiseTaps; ++row) {
    if (line.lines[row] == nullptr) continue;
    rows.inputs[rows.count] = line.lines[row];
    rows.weights[rows.count++] = line.weights + row * line.members * kTaps * line.channels;
  }
  const WindowAxis& axis = line.axis;
  for (int64_t at = 0; at < axis.output; at += kPixels) {
    if (axis.Position(at, 0) >= 0 && axis.Position(at + kPixels - 1, kTaps - 1) < axis.input) {
      ComputePixels<kTaps, kStride, kGrouped, false>(line, rows, at);
    } else {
      ComputePixels<kTaps, kStride, kGrouped, true>(line, rows, at);
    }
  }
}

void LineForTarget(const DepthwiseLine& line) {
  if (line.members > 1)
    return line.axis.stride == 1 ? ComputeLine<3, 1, true>(line) : ComputeLine<3, 2, true>(line);
  static constexpr std::array kByWindow = {&ComputeLine<3, 1>, &ComputeLine<3, 2>,
                                           &ComputeLine<5, 1>, &ComputeLine<5, 2>,
                                           &ComputeLine<7, 1>, &ComputeLine<7, 2>};
  kByWindow[line.axis.kernel - 3 + line.axis.stride - 1](line);
}

int64_t LanesForTarget() { return kLanes; }

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(LineForTarget);
HWY_EXPORT(LanesForTarget);

bool GoesByLinesInGroups(const Window& window, int64_t channels, int64_t members) {
  return GoesByLines(window, channels) && window.axes[1].kernel == 3 && members > 1 &&
         HWY_DYNAMIC_DISPATCH(LanesForTarget)() % members == 0;
}

void ConvolveLine(const DepthwiseLine& line) { HWY_DYNAMIC_DISPATCH(LineForTarget)(line); }

}  // namespace sluice
#endif
