#include "kernels/stock/convolution/winograd_transforms.h"

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/convolution/winograd_transforms.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
using Six = std::array<Vector, kWinogradInputs>;
using Four = std::array<Vector, kWinogradOutputs>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// The polynomials are evaluated at 0, ±kA, ±kB and infinity. These round better than 1 and 2.
constexpr double kA = 0.625;
constexpr double kB = 1.5;
constexpr double kAA = kA * kA;
constexpr double kBB = kB * kB;

HWY_INLINE Vector Times(double factor, Vector x) { return hn::Mul(Splat(x, factor), x); }
HWY_INLINE Vector Plus(Vector sum, double factor, Vector x) {
  return hn::MulAdd(Splat(x, factor), x, sum);
}

HWY_INLINE Six FromTaps(Vector g0, Vector g1, Vector g2) {
  const auto at = [&](double point, double scale) HWY_ATTR {
    return Times(1 / scale, Plus(Plus(g0, point, g1), point * point, g2));
  };
  constexpr double kScaleA = 2 * kAA * (kAA - kBB);
  constexpr double kScaleB = 2 * kBB * (kBB - kAA);
  return {Times(1 / (kAA * kBB), g0), at(kA, kScaleA),
          at(-kA, kScaleA),           at(kB, kScaleB),
          at(-kB, kScaleB),           g2};
}

HWY_INLINE Six FromPixels(const Six& d) {
  const Vector even_a = Plus(d[4], -kBB, d[2]);
  const Vector odd_a = Plus(d[3], -kBB, d[1]);
  const Vector even_b = Plus(d[4], -kAA, d[2]);
  const Vector odd_b = Plus(d[3], -kAA, d[1]);
  return {Plus(Plus(d[4], -kAA - kBB, d[2]), kAA * kBB, d[0]),
          Plus(even_a, kA, odd_a),
          Plus(even_a, -kA, odd_a),
          Plus(even_b, kB, odd_b),
          Plus(even_b, -kB, odd_b),
          Plus(Plus(d[5], -kAA - kBB, d[3]), kAA * kBB, d[1])};
}

HWY_INLINE Four ToPixels(const Six& m) {
  const Vector even_a = hn::Add(m[1], m[2]);
  const Vector odd_a = hn::Sub(m[1], m[2]);
  const Vector even_b = hn::Add(m[3], m[4]);
  const Vector odd_b = hn::Sub(m[3], m[4]);
  return {hn::Add(hn::Add(m[0], even_a), even_b), Plus(Times(kA, odd_a), kB, odd_b),
          Plus(Times(kAA, even_a), kBB, even_b),
          Plus(Plus(m[5], kAA * kA, odd_a), kBB * kB, odd_b)};
}

template <class Element>
HWY_INLINE Six Gather(const Element& element) {
  return {element(0), element(1), element(2), element(3), element(4), element(5)};
}

HWY_INLINE void StoreColumn(const Six& values, int64_t column, Planes<float> planes,
                            int64_t channel) {
  HWY_UNROLL(6)
  for (int64_t row = 0; row < kWinogradInputs; ++row) {
    hn::StoreU(values[row], Tag(),
               planes.first + (row * kWinogradInputs + column) * planes.step + channel);
  }
}

HWY_FLATTEN void WeightsForTarget(const float* taps, int64_t count, Planes<float> planes) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const auto tap = [&](int64_t index)
                         HWY_ATTR { return hn::LoadU(Tag(), taps + index * count + i); };
    std::array<Six, 3> rows;
    for (int64_t y = 0; y < 3; ++y) rows[y] = FromTaps(tap(3 * y), tap(3 * y + 1), tap(3 * y + 2));
    for (int64_t x = 0; x < kWinogradInputs; ++x)
      StoreColumn(FromTaps(rows[0][x], rows[1][x], rows[2][x]), x, planes, i);
  }
}

template <bool kInside>
HWY_INLINE void TransformPixels(const ImageTile tile, const float* image, Planes<float> planes) {
  for (int64_t channel = 0; channel < tile.channels; channel += kLanes) {
    std::array<Six, kWinogradInputs> rows;
    for (int64_t y = 0; y < kWinogradInputs; ++y) {
      const int64_t row = tile.top + y;
      rows[y] = FromPixels(Gather([&](int64_t x) HWY_ATTR {
        const int64_t column = tile.left + x;
        const bool present =
            kInside || (row >= 0 && row < tile.height && column >= 0 && column < tile.width);
        return present
                   ? hn::LoadU(Tag(), image + (row * tile.width + column) * tile.channels + channel)
                   : hn::Zero(Tag());
      }));
    }
    for (int64_t x = 0; x < kWinogradInputs; ++x) {
      StoreColumn(FromPixels(Gather([&](int64_t y) HWY_ATTR { return rows[y][x]; })), x, planes,
                  channel);
    }
  }
}

HWY_FLATTEN void InputForTarget(const ImageTile& tile, const float* image, Planes<float> planes) {
  const bool inside = tile.top >= 0 && tile.left >= 0 &&
                      tile.top + kWinogradInputs <= tile.height &&
                      tile.left + kWinogradInputs <= tile.width;
  inside ? TransformPixels<true>(tile, image, planes) : TransformPixels<false>(tile, image, planes);
}

HWY_FLATTEN bool OutputForTarget(const ImageTile& given, Planes<const float> planes,
                                 const TileEpilogue& finish, float* image) {
  const ImageTile tile = given;  // Copies, which the stores cannot change.
  const TileEpilogue epilogue = finish;
  const int64_t height = std::min(kWinogradOutputs, tile.height - tile.top);
  const int64_t width = std::min(kWinogradOutputs, tile.width - tile.left);
  const Vector low = hn::Set(Tag(), epilogue.clamp.low);
  const Vector high = hn::Set(Tag(), epilogue.clamp.high);
  Vector nans = hn::Zero(Tag());  // x - x is 0, unless x is not finite.
  for (int64_t channel = 0; channel < tile.channels; channel += kLanes) {
    std::array<Four, kWinogradInputs> columns;
    for (int64_t x = 0; x < kWinogradInputs; ++x) {
      columns[x] = ToPixels(Gather([&](int64_t y) HWY_ATTR {
        return hn::LoadU(Tag(), planes.first + (y * kWinogradInputs + x) * planes.step + channel);
      }));
    }
    const Vector bias =
        epilogue.bias != nullptr ? hn::LoadU(Tag(), epilogue.bias + channel) : hn::Zero(Tag());
    for (int64_t y = 0; y < height; ++y) {
      const Four sums = ToPixels(Gather([&](int64_t x) HWY_ATTR { return columns[x][y]; }));
      HWY_UNROLL(4)
      for (int64_t x = 0; x < kWinogradOutputs; ++x) {
        if (x >= width) continue;
        const int64_t at = ((tile.top + y) * tile.width + tile.left + x) * tile.channels + channel;
        nans = hn::Or(nans, hn::Sub(sums[x], sums[x]));
        Vector sum = hn::Add(sums[x], bias);
        if (epilogue.residual != nullptr)
          sum = hn::Add(sum, hn::LoadU(Tag(), epilogue.residual + at));
        hn::StoreU(ClampKeepingNan(sum, low, high), Tag(), image + at);
      }
    }
  }
  return hn::AllFalse(Tag(), hn::IsNaN(nans));
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(WeightsForTarget);
HWY_EXPORT(InputForTarget);
HWY_EXPORT(OutputForTarget);

void TransformWeights(const float* taps, int64_t count, Planes<float> planes) {
  HWY_DYNAMIC_DISPATCH(WeightsForTarget)(taps, count, planes);
}

void TransformInput(const ImageTile& tile, const float* image, Planes<float> planes) {
  HWY_DYNAMIC_DISPATCH(InputForTarget)(tile, image, planes);
}

bool TransformOutput(const ImageTile& tile, Planes<const float> planes,
                     const TileEpilogue& epilogue, float* image) {
  return HWY_DYNAMIC_DISPATCH(OutputForTarget)(tile, planes, epilogue, image);
}

}  // namespace sluice
#endif
