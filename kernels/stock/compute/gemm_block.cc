#include "kernels/stock/compute/gemm_block.h"

#include "core/simd/isa.h"
#include "core/tensor/dtype_set.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/compute/gemm_block.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

// The next panel is fetched a share at a time, by each of the tiles that use the present one.
struct Prefetch {
  const std::byte* next;
  int64_t step;
};

// Integers that wrap are computed unsigned, which leaves int32_t to stand for a pair of int16.
using Pair = int32_t;

template <class V>
HWY_INLINE V AddProduct(V a, V b, V sum) {
  if constexpr (hwy::IsSame<hn::TFromV<V>, Pair>()) {
    const hn::Repartition<int16_t, hn::DFromV<V>> halves;
    return hn::Add(sum, hn::WidenMulPairwiseAdd(hn::DFromV<V>(), hn::BitCast(halves, a),
                                                hn::BitCast(halves, b)));
  } else {
    return hn::MulAdd(a, b, sum);
  }
}

// Six rows by two vectors: with two of B and one of A, that is 15 of the 16 registers.
template <class T, int kRows>
struct Tile {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());

  // One or two rows make too few sums to hide the latency of each, so they keep several sets.
  static constexpr int kSets = !hwy::IsSame<T, float>() ? 1 : kRows == 1 ? 4 : kRows == 2 ? 2 : 1;
  using Sums = std::array<Vector, size_t{2} * kRows>;
  using Rows = std::array<const T*, kRows>;

  static HWY_INLINE void Step(const Rows& a, int64_t k, const T* b, Sums& sums) {
    const Vector left = hn::LoadU(Tag(), b);
    const Vector right = hn::LoadU(Tag(), b + kLanes);
    HWY_UNROLL(6)
    for (size_t row = 0; row < kRows; ++row) {
      const Vector x = hn::Set(Tag(), a[row][k]);
      sums[2 * row] = AddProduct(x, left, sums[2 * row]);
      sums[2 * row + 1] = AddProduct(x, right, sums[2 * row + 1]);
    }
  }

  static HWY_INLINE Sums Accumulate(const GemmBlock& block, int64_t first_row, const T* b,
                                    Prefetch prefetch) {
    std::array<Sums, kSets> sets;
    HWY_UNROLL(12)
    for (size_t i = 0; i < sets.size() * sets[0].size(); ++i)
      sets[i % kSets][i / kSets] = hn::Zero(Tag());

    const int64_t depth = block.depth;
    for (const int64_t tap : block.taps) {
      Rows a;
      HWY_UNROLL(6)
      for (size_t row = 0; row < kRows; ++row)
        a[row] = reinterpret_cast<const T*>(block.rows[first_row + row] + tap);
      int64_t k = 0;
      for (; hwy::IsSame<T, float>() && k + 4 <= depth; k += 4) {
        HWY_UNROLL(4)
        for (int i = 0; i < 4; ++i, b += 2 * kLanes) {
          if (i % 2 == 0) __builtin_prefetch(prefetch.next += 2 * prefetch.step, 0, 2);
          Step(a, k + i, b, sets[i % kSets]);
        }
      }
      for (; k < depth; ++k, b += 2 * kLanes) Step(a, k, b, sets[0]);
    }
    HWY_UNROLL(12)
    for (size_t i = sets[0].size(); i < sets.size() * sets[0].size(); ++i) {
      const size_t sum = i % sets[0].size();
      sets[0][sum] = hn::Add(sets[0][sum], sets[i / sets[0].size()][sum]);
    }
    return sets[0];
  }

  static void Multiply(const GemmBlock& block, int64_t first_row, int64_t column, const T* b,
                       Prefetch prefetch) {
    const Sums sums = Accumulate(block, first_row, b, prefetch);
    const int64_t at = first_row * block.c_step + column;
    if (!hwy::IsSame<T, float>() || block.columns - column < 2 * kLanes) {
      std::array<T, kLanes * 2 * kRows> spilled;
      HWY_UNROLL(12)
      for (size_t i = 0; i < sums.size(); ++i) hn::StoreU(sums[i], Tag(), &spilled[i * kLanes]);
      return Tile<T, 1>::StoreNarrow(block, spilled.data(), kRows, at, column);
    }
    const GemmBlock own = block;  // A copy, which the stores cannot change.
    HWY_UNROLL(12)
    for (size_t i = 0; i < sums.size(); ++i) {
      const int64_t side = i % 2 * kLanes;
      const int64_t place = at + i / 2 * own.c_step + side;
      hn::StoreU(Finish(own, sums[i], place, column + side,
                        [](const T* from) HWY_ATTR { return hn::LoadU(Tag(), from); }),
                 Tag(), reinterpret_cast<T*>(own.c) + place);
    }
  }

  static HWY_NOINLINE void StoreNarrow(const GemmBlock& block, const T* sums, int64_t rows,
                                       int64_t at, int64_t column) {
    for (int64_t side = 0; side < 2 * kLanes && column + side < block.columns; side += kLanes) {
      const int64_t count = block.columns - column - side;
      const auto load = [count](const T* from) HWY_ATTR { return hn::LoadN(Tag(), from, count); };
      for (int64_t row = 0; row < rows; ++row) {
        const int64_t place = at + row * block.c_step + side;
        hn::StoreN(Finish(block, hn::LoadU(Tag(), sums + row * 2 * kLanes + side), place,
                          column + side, load),
                   Tag(), reinterpret_cast<T*>(block.c) + place, count);
      }
    }
  }

  template <class Load>
  static HWY_INLINE Vector Finish(const GemmBlock& block, Vector sum, int64_t place, int64_t column,
                                  const Load& load) {
    if (block.bias != nullptr)
      sum = hn::Add(sum, load(reinterpret_cast<const T*>(block.bias) + column));
    if (block.residual != nullptr)
      sum = hn::Add(sum, load(reinterpret_cast<const T*>(block.residual) + place));
    if constexpr (hwy::IsSame<T, float>()) {
      if (block.clamps)
        sum = ClampKeepingNan(sum, hn::Set(Tag(), block.low), hn::Set(Tag(), block.high));
    }
    return sum;
  }
};

template <class T>
void MultiplyTile(int64_t rows, const GemmBlock& block, int64_t first_row, int64_t column,
                  const T* b, Prefetch prefetch) {
  if constexpr (hwy::IsSame<T, float>()) {
    static constexpr std::array kByRows = {&Tile<T, 1>::Multiply, &Tile<T, 2>::Multiply,
                                           &Tile<T, 3>::Multiply, &Tile<T, 4>::Multiply,
                                           &Tile<T, 5>::Multiply, &Tile<T, 6>::Multiply};
    kByRows[rows - 1](block, first_row, column, b, prefetch);
  } else {  // Rarer types get fewer copies of the loop.
    for (; rows >= 3; rows -= 3, first_row += 3)
      Tile<T, 3>::Multiply(block, first_row, column, b, prefetch);
    for (; rows > 0; --rows, ++first_row)
      Tile<T, 1>::Multiply(block, first_row, column, b, prefetch);
  }
}

template <class T>
void MultiplyBlock(const GemmBlock& block) {
  constexpr int64_t kWidth = 2 * Tile<T, 1>::kLanes;
  const int64_t panel_size = std::ssize(block.taps) * block.depth * kWidth;
  // Even tiles: 16 rows run faster as 6, 5 and 5 than as 6, 6 and 4.
  const int64_t rows = std::ssize(block.rows);
  const int64_t tiles = (rows + GemmLoops::kTileRows - 1) / GemmLoops::kTileRows;
  const int64_t least = rows / tiles;
  const int64_t taller = rows % tiles;
  const int64_t share = panel_size * static_cast<int64_t>(sizeof(T)) / tiles;
  const int64_t step = (kWidth * static_cast<int64_t>(sizeof(T)) + tiles - 1) / tiles;

  const T* panel = reinterpret_cast<const T*>(block.panels);
  for (int64_t column = 0; column < block.columns; column += kWidth, panel += panel_size) {
    const auto* next = reinterpret_cast<const std::byte*>(panel + panel_size);
    for (int64_t tile = 0, row = 0; tile < tiles; ++tile) {
      const int64_t height = least + (tile < taller ? 1 : 0);
      MultiplyTile(height, block, row, column, panel, {next + tile * share, step});
      row += height;
    }
  }
}

template <class T>
GemmLoops LoopsOf() {
  return {&MultiplyBlock<T>, 2 * Tile<T, 1>::kLanes};
}

GemmLoops LoopsForTarget(DType dtype) {
  if (dtype == DType::kFloat32) return LoopsOf<float>();
  if (dtype == DType::kFloat64) return LoopsOf<double>();
  return SizeOf(dtype) == 4 ? LoopsOf<uint32_t>() : LoopsOf<uint64_t>();
}

GemmLoops PairLoopsForTarget() { return LoopsOf<Pair>(); }

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(LoopsForTarget);
HWY_EXPORT(PairLoopsForTarget);

GemmLoops FindGemmLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(LoopsForTarget)(dtype); }
GemmLoops FindPairLoops() { return HWY_DYNAMIC_DISPATCH(PairLoopsForTarget)(); }

}  // namespace sluice
#endif
