#include "kernels/stock/attention/unpacked_product.h"

#include <array>

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/attention/unpacked_product.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/places-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr int64_t kLanes = hn::MaxLanes(Tag());

// Enough sums to hide the latency of each.
constexpr int kAtOnce = 4;

// For columns that are dense.
template <int kColumns>
HWY_INLINE void DotColumns(const UnpackedProduct& p, int64_t column) {
  const float* const b = p.b + column * p.column_step;
  for (int64_t row = 0; row < p.rows; ++row) {
    std::array<Vector, kColumns> sums;
    sums.fill(hn::Zero(Tag()));
    ForEachPlace(0, p.depth, [&](auto place) HWY_ATTR {
      const Vector a = place.Load(p.a + row * p.a_step);
      HWY_UNROLL(4)
      for (int i = 0; i < kColumns; ++i)
        sums[i] = hn::MulAdd(a, place.Load(b + i * p.column_step), sums[i]);
    });
    HWY_UNROLL(4)
    for (int i = 0; i < kColumns; ++i)
      p.c[row * p.c_step + column + i] = hn::ReduceSum(Tag(), sums[i]);
  }
}

// For rows that are dense.
template <int kVectors>
HWY_INLINE void MixRows(const UnpackedProduct& p, auto place) {
  for (int64_t row = 0; row < p.rows; ++row) {
    std::array<Vector, kVectors> sums;
    sums.fill(hn::Zero(Tag()));
    for (int64_t k = 0; k < p.depth; ++k) {
      const Vector a = hn::Set(Tag(), p.a[row * p.a_step + k]);
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i)
        sums[i] = hn::MulAdd(a, place.Load(p.b + k * p.depth_step + i * kLanes), sums[i]);
    }
    HWY_UNROLL(4)
    for (int i = 0; i < kVectors; ++i) place.Store(sums[i], p.c + row * p.c_step + i * kLanes);
  }
}

HWY_FLATTEN void MultiplyForTarget(const UnpackedProduct& given) {
  const UnpackedProduct p = given;
  int64_t column = 0;
  if (p.column_step != 1) {
    for (; column + kAtOnce <= p.columns; column += kAtOnce) DotColumns<kAtOnce>(p, column);
    for (; column < p.columns; ++column) DotColumns<1>(p, column);
    return;
  }
  for (; column + kAtOnce * kLanes <= p.columns; column += kAtOnce * kLanes)
    MixRows<kAtOnce>(p, Place<float, true>{column});
  ForEachPlace(column, p.columns, [&](auto place) HWY_ATTR { MixRows<1>(p, place); });
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(MultiplyForTarget);

void Multiply(const UnpackedProduct& product) { HWY_DYNAMIC_DISPATCH(MultiplyForTarget)(product); }

}  // namespace sluice
#endif
