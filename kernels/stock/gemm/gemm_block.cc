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

// In place of a type: float32 lanes that each hold two bfloat16 numbers. Its two instructions are
// in assembly, since a Highway target that has them would compile every kernel once more.
struct Pair {};

template <class Element>
using LaneOf = hwy::If<hwy::IsSame<Element, Pair>(), float, Element>;

template <class Element, class V>
HWY_INLINE void AddProduct(V a, V b, V& sum) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (hwy::IsSame<Element, Pair>()) {
    asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw) : "memory");
    return;
  }
#endif
  sum = hn::MulAdd(a, b, sum);
#if HWY_ARCH_X86
  // Or else GCC loads operands several steps early and spills sums to make room, which costs a
  // tenth.
  asm volatile("" : "+v"(sum.raw) : : "memory");
#endif
}

// Reads and writes C and the residual, a whole vector or its first `count` lanes.
template <class T>
struct AsComputed {
  using Tag = hn::ScalableTag<T>;
  using Stored = T;

  static HWY_INLINE auto Load(const T* from, auto... count) {
    if constexpr (sizeof...(count) == 0) {
      return hn::LoadU(Tag(), from);
    } else {
      return hn::LoadN(Tag(), from, count...);
    }
  }

  static HWY_INLINE void Store(hn::Vec<Tag> x, T* to, auto... count) {
    if constexpr (sizeof...(count) == 0) {
      hn::StoreU(x, Tag(), to);
    } else {
      hn::StoreN(x, Tag(), to, count...);
    }
  }
};

#if HWY_TARGET == HWY_AVX3
struct AsBFloat16 {
  using Floats = hn::ScalableTag<float>;
  using Tag = hn::Rebind<uint16_t, Floats>;
  using Stored = uint16_t;

  static HWY_INLINE auto Load(const uint16_t* from, int64_t count = hn::MaxLanes(Tag())) {
    const auto bits = hn::MaskedLoad(hn::FirstN(Tag(), count), Tag(), from);
    return hn::BitCast(Floats(),
                       hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Floats>(), bits)));
  }

  static HWY_INLINE void Store(hn::Vec<Floats> x, uint16_t* to, auto... count) {
    hn::Vec<Tag> bits;
    asm("vcvtneps2bf16 %1, %0" : "=v"(bits.raw) : "v"(x.raw));
    if constexpr (sizeof...(count) == 0) {
      hn::StoreU(bits, Tag(), to);
    } else {
      hn::StoreN(bits, Tag(), to, count...);
    }
  }
};
#else
using AsBFloat16 = AsComputed<float>;
#endif

// Where the results under one panel go. The pointers are to its first column.
struct Target {
  std::byte* c;
  int64_t step;
  int64_t columns;
  const std::byte* bias;
  const std::byte* residual;
  std::optional<Clamp> clamp;
  bool narrow;
};

// Tiles of one height, one above the other, that share a panel or two.
struct Strip {
  int64_t first_row;
  int64_t tiles;
  const std::byte* panel;
  Prefetch prefetch;
};

// At most six rows by two vectors: with two of B and one of A, that is 15 of the 16 registers.
// Where there are 32, a tile may span two panels, which loads A half as often.
template <class Element, int kRows, int kVectors = 2>
struct Tile {
  using T = LaneOf<Element>;
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;
  static constexpr bool kPairs = hwy::IsSame<Element, Pair>();
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());
  static constexpr int64_t kPanelWidth = 2 * kLanes;
  static constexpr int kPanels = (kVectors + 1) / 2;
  static constexpr bool kTuned = hwy::IsSame<T, float>();

  // Often enough that two tiles reach every line of the next panel between them.
  static constexpr int kStepsPerPrefetch = sizeof(Vector) < 64 ? 2 : 1;

  // A few sums cannot hide the latency of each, so small tiles keep several sets.
  static constexpr int kSums = kRows * kVectors;
  static constexpr int kSets = !kTuned ? 1 : kSums <= 2 ? 4 : kSums <= 4 ? 2 : 1;
  using Sums = std::array<Vector, kSums>;
  using Rows = std::array<const T*, kRows>;

  static HWY_INLINE void Step(const Rows& a, int64_t k, const T* b, int64_t panel, Sums& sums) {
    std::array<Vector, kVectors> weights;
    HWY_UNROLL(4)
    for (int i = 0; i < kVectors; ++i)
      weights[i] = hn::LoadU(Tag(), b + i / 2 * panel + i % 2 * kLanes);
    HWY_UNROLL(6)
    for (int row = 0; row < kRows; ++row) {
      const Vector x = hn::Set(Tag(), a[row][k]);
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i)
        AddProduct<Element>(x, weights[i], sums[row * kVectors + i]);
    }
  }

  static HWY_INLINE Sums Accumulate(const GemmBlock& block, int64_t first_row, const T* b,
                                    Prefetch& prefetch) {
    std::array<Sums, kSets> sets;
    HWY_UNROLL(24)
    for (int i = 0; i < kSets * kSums; ++i) sets[i % kSets][i / kSets] = hn::Zero(Tag());

    const int64_t depth = block.depth / (kPairs ? 2 : 1);
    const int64_t panel = std::ssize(block.taps) * depth * kPanelWidth;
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
          if (i % kStepsPerPrefetch == 0) {
            __builtin_prefetch(prefetch.next += kStepsPerPrefetch * prefetch.step, 0, 2);
            if constexpr (kPanels == 2) __builtin_prefetch(prefetch.next + panel * sizeof(T), 0, 2);
          }
          Step(a, k + i, b, panel, sets[i % kSets]);
        }
      }
      for (; k < depth; ++k, b += kPanelWidth) Step(a, k, b, panel, sets[0]);
    }
    HWY_UNROLL(24)
    for (int i = kSums; i < kSets * kSums; ++i)
      sets[0][i % kSums] = hn::Add(sets[0][i % kSums], sets[i / kSums][i % kSums]);
    return sets[0];
  }

  // Calls change(sum, its offset in C, its column) on each.
  template <class Change>
  static HWY_INLINE void ForEach(Sums& sums, int64_t c_step, const Change& change) {
    HWY_UNROLL(24)
    for (int i = 0; i < kSums; ++i) {
      const int64_t side = i % kVectors * kLanes;
      change(sums[i], i / kVectors * c_step + side, side);
    }
  }

  template <class As>
  static HWY_INLINE void Store(const Target& target, Sums& sums, int64_t row) {
    const int64_t step = target.step;
    if (const auto* bias = reinterpret_cast<const T*>(target.bias)) {
      ForEach(sums, step, [&](Vector& sum, int64_t, int64_t side) HWY_ATTR {
        sum = hn::Add(sum, hn::LoadU(Tag(), bias + side));
      });
    }
    if (const auto* residual = reinterpret_cast<const As::Stored*>(target.residual)) {
      ForEach(sums, step, [&](Vector& sum, int64_t offset, int64_t) HWY_ATTR {
        sum = hn::Add(sum, As::Load(residual + row * step + offset));
      });
    }
    if (hwy::IsSame<T, float>() && target.clamp) {
      ForEach(sums, step,
              [&](Vector& sum, int64_t, int64_t) HWY_ATTR { sum = Clamped(*target.clamp, sum); });
    }
    auto* c = reinterpret_cast<As::Stored*>(target.c) + row * step;
    ForEach(sums, step,
            [&](Vector& sum, int64_t offset, int64_t) HWY_ATTR { As::Store(sum, c + offset); });
  }

  // Calls store(the way in which C is stored).
  static HWY_INLINE void WithStorage(const Target& target, const auto& store) {
    if constexpr (kPairs) {
      if (target.narrow) return store(AsBFloat16());
    }
    store(AsComputed<T>());
  }

  static void Multiply(const GemmBlock& block, const Strip& strip, const Target& target) {
    Prefetch prefetch = strip.prefetch;
    const int64_t end = strip.first_row + strip.tiles * kRows;
    for (int64_t row = strip.first_row; row < end; row += kRows) {
      Sums sums = Accumulate(block, row, reinterpret_cast<const T*>(strip.panel), prefetch);
      // Two panels go together only if both are full.
      if (kPanels == 2 || (kTuned && target.columns >= kVectors * kLanes)) {
        WithStorage(target, [&]<class As>(As) HWY_ATTR { Store<As>(target, sums, row); });
        continue;
      }
      std::array<T, kPanelWidth * kRows> spilled;
      ForEach(sums, kPanelWidth, [&](Vector& sum, int64_t offset, int64_t) HWY_ATTR {
        hn::StoreU(sum, Tag(), &spilled[offset]);
      });
      Tile<Element, 1>::StoreSpilled(target, spilled.data(), row, kRows);
    }
  }

  static HWY_NOINLINE void StoreSpilled(const Target& target, const T* sums, int64_t first_row,
                                        int64_t rows) {
    WithStorage(target, [&]<class As>(As) HWY_ATTR {
      const auto* bias = reinterpret_cast<const T*>(target.bias);
      const auto* residual = reinterpret_cast<const As::Stored*>(target.residual);
      for (int64_t side = 0; side < target.columns; side += kLanes) {
        const int64_t count = std::min(kLanes, target.columns - side);
        const Vector shift =
            bias != nullptr ? hn::LoadN(Tag(), bias + side, count) : hn::Zero(Tag());
        for (int64_t row = 0; row < rows; ++row) {
          const int64_t place = (first_row + row) * target.step + side;
          Vector sum = hn::Add(hn::LoadU(Tag(), sums + row * kPanelWidth + side), shift);
          if (residual != nullptr) sum = hn::Add(sum, As::Load(residual + place, count));
          As::Store(target.clamp ? Clamped(*target.clamp, sum) : sum,
                    reinterpret_cast<As::Stored*>(target.c) + place, count);
        }
      }
    });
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

template <class Element>
constexpr int kMostTilePanels = HWY_TARGET == HWY_AVX3 && hwy::IsSame<Element, float>() ? 2 : 1;

// Fewer rows wait for B, not A, and a second panel only slows them.
constexpr int kFewestWideRows = 3;

template <class T>
constexpr std::array kWideByHeight = {&Tile<T, 3, 4>::Multiply, &Tile<T, 4, 4>::Multiply,
                                      &Tile<T, 5, 4>::Multiply, &Tile<T, 6, 4>::Multiply};

// The panels in use, and as many on their way, should fit a second-level cache of 1 MB.
template <class Element>
int PanelsOfTile(int64_t rows, int64_t panel_bytes) {
  return rows >= kFewestWideRows && 4 * panel_bytes <= 1 << 20 ? kMostTilePanels<Element> : 1;
}

template <class T>
void MultiplyStrip(int64_t height, const GemmBlock& block, Strip strip, const Target& target) {
  if (strip.tiles == 0) return;
  if constexpr (kMostTilePanels<T> == 2) {
    if (target.columns > Tile<T, 1>::kPanelWidth)
      return kWideByHeight<T>[height - kFewestWideRows](block, strip, target);
  }
  if constexpr (Tile<T, 1>::kTuned) {
    const bool thin = target.columns <= Tile<T, 1>::kLanes;
    (thin ? kByHeight<T, 1> : kByHeight<T, 2>)[height - 1](block, strip, target);
  } else {  // Rarer types get fewer copies of the loop.
    const int64_t rows = height * strip.tiles;
    strip.tiles = rows / 3;
    Tile<T, 3>::Multiply(block, strip, target);
    strip.first_row += rows / 3 * 3;
    strip.tiles = rows % 3;
    Tile<T, 1>::Multiply(block, strip, target);
  }
}

// The sums go through a dense buffer, so that one call of the activation takes them all.
template <class Element>
void MultiplyAndActivate(const GemmBlock& block, const Target& target, const auto& multiply) {
  using One = Tile<Element, 1>;
  const int64_t rows = std::ssize(block.rows);
  alignas(64) std::array<float, GemmLoops::kMostRows * One::kPanelWidth * kMostTilePanels<Element>>
      sums;
  multiply(Target{reinterpret_cast<std::byte*>(sums.data()), target.columns, target.columns,
                  target.bias});
  block.activation(sums.data(), sums.data(), rows * target.columns);
  One::WithStorage(target, [&]<class As>(As) HWY_ATTR {
    const float* from = sums.data();
    auto* to = reinterpret_cast<As::Stored*>(target.c);
    const int64_t columns = target.columns;
    const int64_t step = target.step;
    for (int64_t row = 0; row < rows; ++row, from += columns, to += step) {
      int64_t side = 0;
      for (; side + One::kLanes <= columns; side += One::kLanes)
        As::Store(AsComputed<float>::Load(from + side), to + side);
      if (const int64_t rest = columns - side; rest > 0)
        As::Store(AsComputed<float>::Load(from + side, rest), to + side, rest);
    }
  });
}

template <class Element>
void MultiplyBlock(const GemmBlock& block) {
  using One = Tile<Element, 1>;
  constexpr int64_t kWidth = One::kPanelWidth;
  constexpr int64_t kSize = sizeof(LaneOf<Element>);
  const int64_t depth = std::ssize(block.taps) * block.depth / (One::kPairs ? 2 : 1);
  // Even tiles: 16 rows run faster as 6, 5 and 5 than as 6, 6 and 4.
  const int64_t rows = std::ssize(block.rows);
  const int64_t tiles = (rows + GemmLoops::kTileRows - 1) / GemmLoops::kTileRows;
  const int64_t least = rows / tiles;
  const int64_t taller = rows % tiles;
  const int64_t step = (kWidth * kSize + tiles - 1) / tiles;
  const int64_t widest = PanelsOfTile<Element>(rows, depth * kWidth * kSize) * kWidth;

  for (int64_t column = 0; column < block.columns;) {
    const int64_t width = block.columns - column >= widest ? widest : kWidth;
    const std::byte* panel = block.panels + column * depth * kSize;
    const std::byte* next =
        block.upcoming != nullptr ? block.upcoming : panel + depth * width * kSize;
    const auto multiply = [&](const Target& target) HWY_ATTR {
      MultiplyStrip<Element>(least + 1, block, {0, taller, panel, {next, step}}, target);
      MultiplyStrip<Element>(
          least, block,
          {taller * (least + 1), tiles - taller, panel, {next + taller * depth * step, step}},
          target);
    };
    const int64_t offset = column * (block.narrow ? 2 : kSize);
    const Target target = {block.c + offset,
                           block.c_step,
                           std::min(width, block.columns - column),
                           block.bias != nullptr ? block.bias + column * kSize : nullptr,
                           block.residual != nullptr ? block.residual + offset : nullptr,
                           block.clamp,
                           block.narrow};
    column += width;
    if constexpr (One::kTuned) {
      if (block.activation) {
        MultiplyAndActivate<Element>(block, target, multiply);
        continue;
      }
    }
    multiply(target);
  }
}

template <class Element>
GemmLoops LoopsOf() {
  return {&MultiplyBlock<Element>, Tile<Element, 1>::kPanelWidth, kMostTilePanels<Element>};
}

// Integers are computed unsigned, so that they wrap.
GemmLoops LoopsForTarget(DType dtype) {
  if (dtype == DType::kBFloat16) {
#if HWY_TARGET == HWY_AVX3
    if (HasBFloat16Products()) return LoopsOf<Pair>();
#endif
    return {nullptr, Tile<float, 1>::kPanelWidth};
  }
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
