#include "kernels/stock/window/window_loops.h"

#include <limits>

#include "core/iterator/tile.h"
#include "core/simd/isa.h"
#include "core/threading/per_thread.h"
#include "kernels/stock/window/depthwise_line.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/window/window_loops.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// Neighbouring channels, taken kCount vectors at a time. Zero stands for the last, partial vector.
template <int kCount>
struct Channels {
  static constexpr int kVectors = std::max(kCount, 1);
  int64_t first;
  int64_t left;

  HWY_INLINE Vector Load(const float* pixel, int vector) const {
    if constexpr (kCount == 0) return hn::LoadN(Tag(), pixel + first, left);
    return hn::LoadU(Tag(), pixel + first + vector * kLanes);
  }

  HWY_INLINE void Store(Vector value, float* pixel, int vector) const {
    if constexpr (kCount == 0) return hn::StoreN(value, Tag(), pixel + first, left);
    hn::StoreU(value, Tag(), pixel + first + vector * kLanes);
  }
};

// One line of output.
struct Line {
  WindowAxis axis;
  std::span<const WindowLine> lines;
  int64_t channels;
  const float* image;
  int64_t first_pixel;  // Of the whole output.
  float* output;        // Of this line.
};

struct Maximum {
  static HWY_INLINE Vector Start() {
    return hn::Set(Tag(), -std::numeric_limits<float>::infinity());
  }
  static HWY_INLINE Vector Step(Vector best, Vector x, auto /*channels*/, int64_t /*tap*/,
                                int /*vector*/) {
    return MaxOrNan(best, x);
  }
  static HWY_INLINE void BeginPixel(int64_t /*pixel*/, int64_t /*taps*/) {}
  static HWY_INLINE Vector Finish(Vector best, auto /*channels*/, int /*vector*/) { return best; }
};

struct Average {
  const Window& window;
  PoolKind kind;
  float divisor = 1;

  static HWY_INLINE Vector Start() { return hn::Zero(Tag()); }
  static HWY_INLINE Vector Step(Vector sum, Vector x, auto /*channels*/, int64_t /*tap*/,
                                int /*vector*/) {
    return hn::Add(sum, x);
  }
  HWY_INLINE void BeginPixel(int64_t pixel, int64_t taps) {
    divisor =
        static_cast<float>(kind == PoolKind::kAverage ? taps : TapsWithinPadding(window, pixel));
  }
  HWY_INLINE Vector Finish(Vector sum, auto /*channels*/, int /*vector*/) const {
    return hn::Div(sum, hn::Set(Tag(), divisor));
  }
};

struct Depthwise {
  DepthwiseOperands operands;
  int64_t channel_count;
  const float* residual = nullptr;

  static HWY_INLINE Vector Start() { return hn::Zero(Tag()); }
  HWY_INLINE Vector Step(Vector sum, Vector x, auto channels, int64_t tap, int vector) const {
    return hn::MulAdd(x, channels.Load(operands.weights + tap * channel_count, vector), sum);
  }
  HWY_INLINE void BeginPixel(int64_t pixel, int64_t /*taps*/) {
    if (operands.residual != nullptr) residual = operands.residual + pixel * channel_count;
  }
  HWY_INLINE Vector Finish(Vector sum, auto channels, int vector) const {
    if (operands.bias != nullptr) sum = hn::Add(sum, channels.Load(operands.bias, vector));
    if (residual != nullptr) sum = hn::Add(sum, channels.Load(residual, vector));
    if (!operands.clamp) return sum;
    return ClampKeepingNan(sum, hn::Set(Tag(), operands.clamp->low),
                           hn::Set(Tag(), operands.clamp->high));
  }
};

template <class Rule, int kCount>
HWY_INLINE void ComputePixel(const Line& line, const Rule& rule, int64_t at,
                             std::pair<int64_t, int64_t> taps, Channels<kCount> channels) {
  constexpr int kVectors = Channels<kCount>::kVectors;
  std::array<Vector, kVectors> totals;
  HWY_UNROLL(4)
  for (int i = 0; i < kVectors; ++i) totals[i] = rule.Start();
  for (const WindowLine& source : line.lines) {
    for (int64_t tap = taps.first; tap < taps.second; ++tap) {
      const float* pixel =
          line.image + (source.pixel + line.axis.Position(at, tap)) * line.channels;
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i) {
        totals[i] = rule.Step(totals[i], channels.Load(pixel, i), channels, source.tap + tap, i);
      }
    }
  }
  float* target = line.output + at * line.channels;
  HWY_UNROLL(4)
  for (int i = 0; i < kVectors; ++i) channels.Store(rule.Finish(totals[i], channels, i), target, i);
}

template <class Rule>
HWY_INLINE void ComputeLine(const Line line, Rule rule) {
  for (int64_t at = 0; at < line.axis.output; ++at) {
    const std::pair<int64_t, int64_t> taps = line.axis.Taps(at);
    rule.BeginPixel(line.first_pixel + at, std::ssize(line.lines) * (taps.second - taps.first));
    int64_t c = 0;
    for (; c + 4 * kLanes <= line.channels; c += 4 * kLanes)
      ComputePixel(line, rule, at, taps, Channels<4>{c});
    for (; c + kLanes <= line.channels; c += kLanes)
      ComputePixel(line, rule, at, taps, Channels<1>{c});
    if (c < line.channels) ComputePixel(line, rule, at, taps, Channels<0>{c, line.channels - c});
  }
}

// `output` is where the first of the lines goes.
template <class Rule>
void ComputeLines(const Window& window, const Images& images, const Rule& rule, int64_t begin,
                  int64_t end, float* output) {
  int64_t input_pixels = 1;
  int64_t output_pixels = 1;
  for (const WindowAxis& axis : window.axes) {
    input_pixels *= axis.input;
    output_pixels *= axis.output;
  }
  const WindowAxis& last = window.axes.back();
  const int64_t lines_per_image = output_pixels / last.output;
  auto& lines = PerThread<std::vector<WindowLine>, struct ForWindowLoops>();
  for (int64_t line = begin; line < end; ++line, output += last.output * images.channels) {
    FindWindowLines(window, line % lines_per_image, lines);
    const float* image = images.input + line / lines_per_image * input_pixels * images.channels;
    ComputeLine({last, lines, images.channels, image, line * last.output, output}, rule);
  }
}

void PoolLines(const Window& window, PoolKind kind, const Images& images, int64_t begin,
               int64_t end) {
  float* output =
      static_cast<float*>(images.output) + begin * window.axes.back().output * images.channels;
  if (kind == PoolKind::kMax) return ComputeLines(window, images, Maximum(), begin, end, output);
  ComputeLines(window, images, Average{window, kind}, begin, end, output);
}

void AnyDepthwiseLine(const Window& window, const Images& images, const DepthwiseOperands& operands,
                      int64_t line, float* output) {
  ComputeLines(window, images, Depthwise{operands, images.channels}, line, line + 1, output);
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {
namespace {

HWY_EXPORT(PoolLines);
HWY_EXPORT(AnyDepthwiseLine);

void ForEachLine(const Window& window, const Images& images, Team& team,
                 absl::FunctionRef<void(int64_t, int64_t)> body) {
  int64_t lines = images.count;
  auto taps = static_cast<double>(images.channels * window.axes.back().output);
  for (const WindowAxis& axis : window.axes) {
    lines *= axis.output;
    taps *= static_cast<double>(axis.kernel);
  }
  team.ParallelFor(lines / window.axes.back().output, {.cycles = taps / kTapsPerCycle}, body);
}

void UsualDepthwiseLine(const Window& window, const Images& images,
                        const DepthwiseOperands& operands, int64_t line, float* output) {
  const WindowAxis& across = window.axes[1];
  const auto find = [&](int64_t source) {
    return images.input + source * across.input * images.channels;
  };
  ConvolveLine({LinesUnder(window.axes[0], line, find), across, images.channels, operands.weights,
                operands.bias, operands.clamp.value_or(Clamp()), output, operands.members});
}

}  // namespace

void Pool(const Window& window, PoolKind kind, const Images& images, Team& team) {
  ForEachLine(window, images, team, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(PoolLines)(window, kind, images, begin, end);
  });
}

void DepthwiseConvolve(const Window& window, const Images& images,
                       const DepthwiseOperands& operands, Team& team) {
  const auto convolve = operands.residual == nullptr && GoesByLines(window, images.channels)
                            ? UsualDepthwiseLine
                            : HWY_DYNAMIC_POINTER(AnyDepthwiseLine);
  const int64_t length = window.axes.back().output * images.channels;
  ForEachLine(window, images, team, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      float* sums = operands.narrow ? reinterpret_cast<float*>(TileBuffer(length * 4))
                                    : static_cast<float*>(images.output) + line * length;
      convolve(window, images, operands, line, sums);
      if (operands.activation) operands.activation(sums, sums, length);
      if (operands.narrow)
        operands.narrow(sums, static_cast<uint16_t*>(images.output) + line * length, length);
    }
  });
}

void FindWindowLines(const Window& window, int64_t line, std::vector<WindowLine>& lines) {
  lines.assign(1, {0, 0});
  int64_t pixel_step = window.axes.back().input;
  int64_t tap_step = window.axes.back().kernel;
  for (size_t i = window.axes.size() - 1; i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    const int64_t at = line % axis.output;
    const auto [first, last] = axis.Taps(at);
    // Each line so far is repeated for each tap of this axis, from the back so as to work in place.
    const int64_t inner = std::ssize(lines);
    lines.resize(inner * (last - first));
    for (int64_t j = std::ssize(lines); j-- > 0;) {
      const int64_t tap = first + j / inner;
      lines[j] = {lines[j % inner].pixel + axis.Position(at, tap) * pixel_step,
                  lines[j % inner].tap + tap * tap_step};
    }
    line /= axis.output;
    pixel_step *= axis.input;
    tap_step *= axis.kernel;
  }
}

int64_t TapsWithinPadding(const Window& window, int64_t pixel) {
  int64_t taps = 1;
  for (size_t i = window.axes.size(); i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    taps *= std::min(axis.kernel,
                     CeilDiv(axis.padded() - pixel % axis.output * axis.stride, axis.dilation));
    pixel /= axis.output;
  }
  return taps;
}

}  // namespace sluice
#endif
