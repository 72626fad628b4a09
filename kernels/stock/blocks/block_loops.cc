#include "kernels/stock/blocks/block_loops.h"

#include <array>
#include <cstring>
#include <limits>

#include "core/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/blocks/block_loops.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;
using Whole = hn::Vec<Ints>;
constexpr int64_t kLanes = hn::MaxLanes(Floats());
constexpr int64_t kWidth = 2 * kLanes;

// One row is bound by memory, and the CPU's own prefetching stops at each page.
HWY_INLINE void FetchAhead(const void* at) {
  constexpr int64_t kBytesAhead = 4096;
  HWY_UNROLL(2)
  for (int64_t line = 0; line < kWidth * 4; line += 64)
    __builtin_prefetch(static_cast<const std::byte*>(at) + kBytesAhead + line, 0, 2);
}

// What one block has for the columns of one side of the panel.
template <int kBits>
HWY_INLINE Vector ZerosAt(const BlockPanel& panel, int64_t at) {
  if (panel.whole_zeros != nullptr) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Floats>(), panel.whole_zeros + at);
    return hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), bytes));
  }
  if (panel.real_zeros != nullptr) return hn::LoadU(Floats(), panel.real_zeros + at);
  return hn::Set(Floats(), 1 << (kBits - 1));
}

HWY_INLINE void StoreSide(Vector sum, float* c, int side, int64_t columns) {
  const int64_t count = columns - side * kLanes;
  if (count >= kLanes) return hn::StoreU(sum, Floats(), c + side * kLanes);
  if (count > 0) hn::StoreN(sum, Floats(), c + side * kLanes, count);
}

// Calls use(its place in the word, a code less its zero point) on each that the words hold.
template <int kBits>
HWY_INLINE void Decode(const uint32_t* words, Vector zeros, const auto& use) {
  auto rest = hn::LoadU(Words(), words);
  HWY_UNROLL(16)
  for (int place = 0; place < 32 / kBits; ++place, rest = hn::ShiftRight<kBits>(rest)) {
    const auto code = hn::BitCast(Ints(), hn::And(rest, hn::Set(Words(), (1 << kBits) - 1)));
    use(place, hn::Sub(hn::ConvertTo(Floats(), code), zeros));
  }
}

template <int kBits>
HWY_FLATTEN void MultiplyRow(const BlockPanel& given, const float* a, float* c) {
  const BlockPanel panel = given;
  const uint32_t* codes = panel.codes;
  std::array<Vector, 2> totals = {hn::Zero(Floats()), hn::Zero(Floats())};
  for (int64_t at = 0; at < panel.blocks * kWidth; at += kWidth) {
    const std::array zeros = {ZerosAt<kBits>(panel, at), ZerosAt<kBits>(panel, at + kLanes)};
    std::array<Vector, 4> sums;  // Two for each side, to hide the latency.
    sums.fill(hn::Zero(Floats()));
    FetchAhead(panel.scales + at);
    for (const float* end = a + panel.block; a != end; a += 32 / kBits, codes += kWidth) {
      FetchAhead(codes);
      HWY_UNROLL(2)
      for (int side = 0; side < 2; ++side) {
        Decode<kBits>(codes + side * kLanes, zeros[side], [&](int place, Vector steps) HWY_ATTR {
          Vector& sum = sums[side + place % 2 * 2];
          sum = hn::MulAdd(steps, hn::Set(Floats(), a[place]), sum);
        });
      }
    }
    HWY_UNROLL(2)
    for (int side = 0; side < 2; ++side) {
      const Vector scales = hn::LoadU(Floats(), panel.scales + at + side * kLanes);
      totals[side] = hn::MulAdd(hn::Add(sums[side], sums[side + 2]), scales, totals[side]);
    }
  }
  for (int side = 0; side < 2; ++side) StoreSide(totals[side], c, side, panel.columns);
}

template <int kBits>
HWY_FLATTEN void Widen(const BlockPanel& given, float* output) {
  const BlockPanel panel = given;
  const int64_t words = panel.block * kBits / 32;
  for (int64_t half = 0; half < 2 * panel.blocks; ++half) {
    const Vector zeros = ZerosAt<kBits>(panel, half * kLanes);
    const Vector scales = hn::LoadU(Floats(), panel.scales + half * kLanes);
    const int64_t side = half % 2 * kLanes;
    for (int64_t word = half / 2 * words; word < (half / 2 + 1) * words; ++word) {
      float* const rows = output + word * (32 / kBits) * kWidth + side;
      Decode<kBits>(panel.codes + word * kWidth + side, zeros,
                    [&](int place, Vector steps) HWY_ATTR {
                      hn::StoreU(hn::Mul(steps, scales), Floats(), rows + place * kWidth);
                    });
    }
  }
}

// A plane is one code from each of a word's four bytes. The values follow the planes of their word.
template <int kBits>
HWY_INLINE void OrderByPlanes(int8_t* values, int64_t count) {
  constexpr int kPlanes = 8 / kBits;
  alignas(16) static constexpr auto kSources = [] {
    std::array<int8_t, 16> sources{};
    for (int to = 0; to < 16; ++to) {
      const int within = to % (4 * kPlanes);
      sources[to] = static_cast<int8_t>(to - within + within % 4 * kPlanes + within / 4);
    }
    return sources;
  }();
  const hn::Full128<int8_t> bytes;
  const auto sources = hn::Load(bytes, kSources.data());
  for (int64_t at = 0; kPlanes > 1 && at < count; at += 16)
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(bytes, values + at), sources), bytes, values + at);
}

template <int kBits>
HWY_FLATTEN void Round(const float* a, int64_t blocks, int64_t block, const RoundedRows& rounded) {
  const hn::Rebind<int8_t, Floats> bytes;
  int8_t* values = rounded.values;
  for (int64_t index = 0; index < blocks; ++index, a += block, values += block) {
    // As integers, since those put NaN above every number.
    Whole bits = hn::Zero(Ints());
    for (int64_t at = 0; at < block; at += kLanes)
      bits = hn::Max(bits, hn::BitCast(Ints(), hn::Abs(hn::LoadU(Floats(), a + at))));
    const auto largest = hwy::BitCastScalar<float>(hn::ReduceMax(Ints(), bits));
    const bool usable = largest >= 0x1p-120F && largest <= std::numeric_limits<float>::max();
    const Vector inverse = hn::Set(Floats(), usable ? 127 / largest : 0);
    Whole sum = hn::Zero(Ints());
    for (int64_t at = 0; at < block; at += kLanes) {
      const Whole steps =
          usable ? hn::NearestInt(hn::Mul(hn::LoadU(Floats(), a + at), inverse)) : hn::Zero(Ints());
      sum = hn::Add(sum, steps);
      hn::StoreU(hn::DemoteTo(bytes, steps), bytes, values + at);
    }
    rounded.scales[index] = largest / 127;
    rounded.sums[index] = static_cast<float>(hn::ReduceSum(Ints(), sum));
  }
  OrderByPlanes<kBits>(rounded.values, blocks * block);
}

template <bool kVnni>
HWY_INLINE void AddProducts(Whole codes, Whole values, Whole& sum) {
  if constexpr (kVnni) return AddByteProducts(codes, values, sum);
  const hn::Repartition<int16_t, Ints> shorts;
  const auto pairs =
      hn::SatWidenMulPairwiseAdd(shorts, hn::BitCast(hn::Repartition<uint8_t, Ints>(), codes),
                                 hn::BitCast(hn::Repartition<int8_t, Ints>(), values));
  sum = hn::Add(sum, hn::WidenMulPairwiseAdd(Ints(), pairs, hn::Set(shorts, 1)));
}

template <int kBits, bool kVnni, int kRows>
HWY_FLATTEN void MultiplyTile(const BlockPanel& given, const RoundedRows& a, int64_t first_row,
                              float* c, int64_t c_step) {
  constexpr int kPlanes = 8 / kBits;
  constexpr int kSums = 2 * kRows;
  const BlockPanel panel = given;
  const int64_t depth = panel.blocks * panel.block;
  const auto plane_mask = hn::Set(Words(), 0x01010101U * ((1 << kBits) - 1));
  const uint32_t* codes = panel.codes;
  const int8_t* values = a.values + first_row * depth;
  std::array<Vector, kSums> totals;
  totals.fill(hn::Zero(Floats()));

  for (int64_t block = 0; block < panel.blocks; ++block) {
    std::array<Whole, kSums> sums;
    sums.fill(hn::Zero(Ints()));
    FetchAhead(panel.scales + block * kWidth);
    for (const int8_t* end = values + panel.block; values != end; codes += kWidth) {
      FetchAhead(codes);
      std::array rest = {hn::LoadU(Words(), codes), hn::LoadU(Words(), codes + kLanes)};
      HWY_UNROLL(4)
      for (int plane = 0; plane < kPlanes; ++plane, values += 4) {
        const std::array planes = {hn::BitCast(Ints(), hn::And(rest[0], plane_mask)),
                                   hn::BitCast(Ints(), hn::And(rest[1], plane_mask))};
        rest = {hn::ShiftRight<kBits>(rest[0]), hn::ShiftRight<kBits>(rest[1])};
        HWY_UNROLL(8)
        for (int i = 0; i < kSums; ++i) {
          int32_t run;
          std::memcpy(&run, values + i / 2 * depth, 4);
          AddProducts<kVnni>(planes[i % 2], hn::Set(Ints(), run), sums[i]);
        }
      }
    }
    HWY_UNROLL(2)
    for (int side = 0; side < 2; ++side) {
      const int64_t at = block * kWidth + side * kLanes;
      const Vector zeros = ZerosAt<kBits>(panel, at);
      const Vector scales = hn::LoadU(Floats(), panel.scales + at);
      HWY_UNROLL(4)
      for (int i = side; i < kSums; i += 2) {
        const int64_t of_row = (first_row + i / 2) * panel.blocks + block;
        const Vector steps = hn::NegMulAdd(zeros, hn::Set(Floats(), a.sums[of_row]),
                                           hn::ConvertTo(Floats(), sums[i]));
        totals[i] =
            hn::MulAdd(steps, hn::Mul(scales, hn::Set(Floats(), a.scales[of_row])), totals[i]);
      }
    }
  }
  HWY_UNROLL(8)
  for (int i = 0; i < kSums; ++i)
    StoreSide(totals[i], c + (first_row + i / 2) * c_step, i % 2, panel.columns);
}

template <int kBits, bool kVnni>
void MultiplyRounded(const BlockPanel& panel, const RoundedRows& a, int64_t rows, float* c,
                     int64_t c_step) {
  constexpr int kTallest = kLanes == 16 ? 4 : 2;  // Its sums and totals take half the registers.
  int64_t row = 0;
  for (; row + kTallest <= rows; row += kTallest)
    MultiplyTile<kBits, kVnni, kTallest>(panel, a, row, c, c_step);
  for (; row < rows; ++row) MultiplyTile<kBits, kVnni, 1>(panel, a, row, c, c_step);
}

template <int kBits>
BlockLoops LoopsOf() {
  BlockLoops loops = {&MultiplyRow<kBits>, &Widen<kBits>, &Round<kBits>};
  if constexpr (kLanes > 4) {
    if (HasVnni(kLanes * 4)) loops.multiply_rounded = &MultiplyRounded<kBits, true>;
  }
  if constexpr (kBits < 8) {
    if (loops.multiply_rounded == nullptr) loops.multiply_rounded = &MultiplyRounded<kBits, false>;
  }
  return loops;
}

BlockLoops BlockLoopsForTarget(int64_t bits) {
  return bits == 4 ? LoopsOf<4>() : bits == 8 ? LoopsOf<8>() : LoopsOf<2>();
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(BlockLoopsForTarget);

BlockLoops FindBlockLoops(int64_t bits) { return HWY_DYNAMIC_DISPATCH(BlockLoopsForTarget)(bits); }

}  // namespace sluice
#endif
