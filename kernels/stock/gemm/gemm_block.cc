#include "kernels/stock/gemm/gemm_block.h"

#include "core/simd/isa.h"
#include "core/tensor/dtype_set.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/gemm/gemm_block.cc"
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

template <class V>
HWY_INLINE void AddProduct(V a, V b, V& sum) {
  sum = hn::MulAdd(a, b, sum);
#if HWY_ARCH_X86
  // Or else GCC loads operands several steps early and spills sums to make room, which costs a
  // tenth.
  asm volatile("" : "+v"(sum.raw) : : "memory");
#endif
}

// Tiles of one height, one above the other, that share a panel.
template <class T>
struct Strip {
  int64_t first_row;
  int64_t tiles;
  int64_t column;
  const T* panel;
  Prefetch prefetch;
};

// At most six rows by two vectors: with two of B and one of A, that is 15 of the 16 registers.
template <class T, int kRows, int kVectors = 2>
struct Tile {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());
  static constexpr int64_t kPanelWidth = 2 * kLanes;
  static constexpr bool kTuned = hwy::IsSame<T, float>();

  // Often enough that two tiles reach every line of the next panel between them.
  static constexpr int kStepsPerPrefetch = sizeof(Vector) < 64 ? 2 : 1;

  // A few sums cannot hide the latency of each, so small tiles keep several sets.
  static constexpr int kSums = kRows * kVectors;
  static constexpr int kSets = !hwy::IsSame<T, float>() ? 1 : kSums <= 2 ? 4 : kSums <= 4 ? 2 : 1;
  using Sums = std::array<Vector, kSums>;
  using Rows = std::array<const T*, kRows>;

  static HWY_INLINE void Step(const Rows& a, int64_t k, const T* b, Sums& sums) {
    const Vector left = hn::LoadU(Tag(), b);
    const Vector right = hn::LoadU(Tag(), b + kLanes);
    HWY_UNROLL(6)
    for (int row = 0; row < kRows; ++row) {
      const Vector x = hn::Set(Tag(), a[row][k]);
      AddProduct(x, left, sums[row * kVectors]);
      if constexpr (kVectors == 2) AddProduct(x, right, sums[row * kVectors + 1]);
    }
  }

  static HWY_INLINE Sums Accumulate(const GemmBlock& block, int64_t first_row, const T* b,
                                    Prefetch& prefetch) {
    std::array<Sums, kSets> sets;
    HWY_UNROLL(12)
    for (int i = 0; i < kSets * kSums; ++i) sets[i % kSets][i / kSets] = hn::Zero(Tag());

    const int64_t depth = block.depth;
    const int64_t* tap = block.taps.data();
    for (const int64_t* end = tap + block.taps.size(); tap != end; ++tap) {
      Rows a;
      HWY_UNROLL(6)
      for (int row = 0; row < kRows; ++row)
        a[row] = reinterpret_cast<const T*>(block.rows[first_row + row] + *tap);
      int64_t k = 0;
      for (; kTuned && k + 4 <= depth; k += 4) {
        HWY_UNROLL(4)
        for (int i = 0; i < 4; ++i, b += kPanelWidth) {
          if (i % kStepsPerPrefetch == 0)
            __builtin_prefetch(prefetch.next += kStepsPerPrefetch * prefetch.step, 0, 2);
          Step(a, k + i, b, sets[i % kSets]);
        }
      }
      for (; k < depth; ++k, b += kPanelWidth) Step(a, k, b, sets[0]);
    }
    HWY_UNROLL(12)
    for (int i = kSums; i < kSets * kSums; ++i)
      sets[0][i % kSums] = hn::Add(sets[0][i % kSums], sets[i / kSums][i % kSums]);
    return sets[0];
  }

  // Calls change(sum, its offset in C, its column) on each.
  template <class Change>
  static HWY_INLINE void ForEach(Sums& sums, int64_t c_step, const Change& change) {
    HWY_UNROLL(12)
    for (int i = 0; i < kSums; ++i) {
      const int64_t side = i % kVectors * kLanes;
      change(sums[i], i / kVectors * c_step + side, side);
    }
  }

  static HWY_INLINE void Store(const GemmBlock& block, Sums& sums, int64_t at, int64_t column) {
    const int64_t step = block.c_step;
    if (const auto* bias = reinterpret_cast<const T*>(block.bias)) {
      ForEach(sums, step, [&](Vector& sum, int64_t, int64_t side) HWY_ATTR {
        sum = hn::Add(sum, hn::LoadU(Tag(), bias + column + side));
      });
    }
    if (const auto* residual = reinterpret_cast<const T*>(block.residual)) {
      ForEach(sums, step, [&](Vector& sum, int64_t offset, int64_t) HWY_ATTR {
        sum = hn::Add(sum, hn::LoadU(Tag(), residual + at + offset));
      });
    }
    if (hwy::IsSame<T, float>() && block.clamp) {
      ForEach(sums, step,
              [&](Vector& sum, int64_t, int64_t) HWY_ATTR { sum = Clamped(*block.clamp, sum); });
    }
    T* c = reinterpret_cast<T*>(block.c) + at;
    ForEach(sums, step, [&](Vector& sum, int64_t offset, int64_t) HWY_ATTR {
      hn::StoreU(sum, Tag(), c + offset);
    });
  }

  static void Multiply(const GemmBlock& block, const Strip<T>& strip) {
    Prefetch prefetch = strip.prefetch;
    const int64_t end = strip.first_row + strip.tiles * kRows;
    for (int64_t row = strip.first_row; row < end; row += kRows) {
      const int64_t at = row * block.c_step + strip.column;
      Sums sums = Accumulate(block, row, strip.panel, prefetch);
      if (kTuned && block.columns - strip.column >= kVectors * kLanes) {
        Store(block, sums, at, strip.column);
        continue;
      }
      std::array<T, kPanelWidth * kRows> spilled;
      ForEach(sums, kPanelWidth, [&](Vector& sum, int64_t offset, int64_t) HWY_ATTR {
        hn::StoreU(sum, Tag(), &spilled[offset]);
      });
      Tile<T, 1>::StoreNarrow(block, spilled.data(), kRows, at, strip.column);
    }
  }

  static HWY_NOINLINE void StoreNarrow(const GemmBlock& block, const T* sums, int64_t rows,
                                       int64_t at, int64_t column) {
    for (int64_t side = 0; side < kPanelWidth && column + side < block.columns; side += kLanes) {
      const int64_t count = block.columns - column - side;
      const auto load = [count](const std::byte* from, int64_t offset) HWY_ATTR {
        return from == nullptr ? hn::Zero(Tag())
                               : hn::LoadN(Tag(), reinterpret_cast<const T*>(from) + offset, count);
      };
      for (int64_t row = 0; row < rows; ++row) {
        const int64_t place = at + row * block.c_step + side;
        Vector sum = hn::Add(hn::LoadU(Tag(), sums + row * kPanelWidth + side),
                             load(block.bias, column + side));
        sum = hn::Add(sum, load(block.residual, place));
        hn::StoreN(block.clamp ? Clamped(*block.clamp, sum) : sum, Tag(),
                   reinterpret_cast<T*>(block.c) + place, count);
      }
    }
  }

  static HWY_INLINE Vector Clamped(const Clamp& clamp, Vector sum) {
    if constexpr (hwy::IsSame<T, float>()) {
      return ClampKeepingNan(sum, hn::Set(Tag(), clamp.low), hn::Set(Tag(), clamp.high));
    }
    return sum;
  }
};

template <class T, int kVectors>
constexpr std::array kByHeight = {&Tile<T, 1, kVectors>::Multiply, &Tile<T, 2, kVectors>::Multiply,
                                  &Tile<T, 3, kVectors>::Multiply, &Tile<T, 4, kVectors>::Multiply,
                                  &Tile<T, 5, kVectors>::Multiply, &Tile<T, 6, kVectors>::Multiply};

template <class T>
void MultiplyStrip(int64_t height, const GemmBlock& block, Strip<T> strip) {
  if (strip.tiles == 0) return;
  if constexpr (hwy::IsSame<T, float>()) {
    const bool narrow = block.columns - strip.column <= Tile<T, 1>::kLanes;
    (narrow ? kByHeight<T, 1> : kByHeight<T, 2>)[height - 1](block, strip);
  } else {  // Rarer types get fewer copies of the loop.
    const int64_t rows = height * strip.tiles;
    strip.tiles = rows / 3;
    Tile<T, 3>::Multiply(block, strip);
    strip.first_row += rows / 3 * 3;
    strip.tiles = rows % 3;
    Tile<T, 1>::Multiply(block, strip);
  }
}

template <class T>
void MultiplyBlock(const GemmBlock& block) {
  constexpr int64_t kWidth = Tile<T, 1>::kPanelWidth;
  const int64_t depth = std::ssize(block.taps) * block.depth;
  // Even tiles: 16 rows run faster as 6, 5 and 5 than as 6, 6 and 4.
  const int64_t rows = std::ssize(block.rows);
  const int64_t tiles = (rows + GemmLoops::kTileRows - 1) / GemmLoops::kTileRows;
  const int64_t least = rows / tiles;
  const int64_t taller = rows % tiles;
  const int64_t step = (kWidth * static_cast<int64_t>(sizeof(T)) + tiles - 1) / tiles;

  const T* panel = reinterpret_cast<const T*>(block.panels);
  for (int64_t column = 0; column < block.columns; column += kWidth, panel += depth * kWidth) {
    const auto* next = reinterpret_cast<const std::byte*>(panel + depth * kWidth);
    MultiplyStrip<T>(least + 1, block, {0, taller, column, panel, {next, step}});
    MultiplyStrip<T>(least, block,
                     {taller * (least + 1),
                      tiles - taller,
                      column,
                      panel,
                      {next + taller * depth * step, step}});
  }
}

template <class T>
GemmLoops LoopsOf() {
  return {&MultiplyBlock<T>, 2 * Tile<T, 1>::kLanes};
}

// Integers are computed unsigned, so that they wrap.
GemmLoops LoopsForTarget(DType dtype) {
  if (dtype == DType::kFloat32) return LoopsOf<float>();
  if (dtype == DType::kFloat64) return LoopsOf<double>();
  return SizeOf(dtype) == 4 ? LoopsOf<uint32_t>() : LoopsOf<uint64_t>();
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(LoopsForTarget);

GemmLoops FindGemmLoops(DType dtype) { return HWY_DYNAMIC_DISPATCH(LoopsForTarget)(dtype); }

}  // namespace sluice
#endif
