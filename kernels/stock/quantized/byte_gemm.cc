#include "kernels/stock/quantized/byte_gemm.h"

#include <cstring>

#include "core/iterator/tile.h"
#include "core/simd/isa.h"
#include "core/tensor/layout.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stock/quantized/byte_gemm.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

using Ints = hn::ScalableTag<int32_t>;
using Shorts = hn::Repartition<int16_t, Ints>;
using Vector = hn::Vec<Ints>;
constexpr int64_t kLanes = hn::MaxLanes(Ints());

// Six rows by this many vectors of sums fill three quarters of the registers.
constexpr int kMostVectors = kLanes == 16 ? 4 : 2;
constexpr int64_t kPanelWidth = kMostVectors * kLanes;
constexpr int kTileRows = 6;
constexpr int64_t kRowsPerRescale = 4 * int64_t{kTileRows};

// Each step takes four bytes of a row of A, as `Element`s, and a run of B for each column.
struct WithVnni {
  using Element = uint8_t;
  [[maybe_unused]] static constexpr int64_t kRun = 4;

  static HWY_INLINE Vector Load(const std::byte* b) {
    return hn::LoadU(Ints(), reinterpret_cast<const int32_t*>(b));
  }

  static HWY_INLINE void AddProducts(Vector a, Vector b, Vector& sum) {
    AddByteProducts(a, b, sum);
  }
};

struct InShorts {
  using Element = uint16_t;
  static constexpr int64_t kRun = 2;

  static HWY_INLINE Vector Load(const std::byte* b) {
    const auto bytes = hn::LoadU(hn::Rebind<int8_t, Shorts>(), reinterpret_cast<const int8_t*>(b));
    return hn::BitCast(Ints(), hn::PromoteTo(Shorts(), bytes));
  }

  static HWY_INLINE void AddProducts(Vector a, Vector b, Vector& sum) {
    sum = hn::Add(
        sum, hn::WidenMulPairwiseAdd(Ints(), hn::BitCast(Shorts(), a), hn::BitCast(Shorts(), b)));
#if HWY_ARCH_X86
    asm volatile("" : "+v"(sum.raw) : : "memory");  // Or else GCC spills sums, as in gemm_block.cc.
#endif
  }
};

// The left operand, as a method reads it.
struct Rows {
  const std::byte* const* starts;
  std::span<const int64_t> taps;
  int64_t tap_bytes;
  const int32_t* totals = nullptr;  // Of each row less the zero point, if they are needed.
};

// What the tiles under one panel share.
struct Strip {
  const std::byte* weights;
  alignas(64) std::array<int32_t, kPanelWidth> starts;  // What each column's sum begins at.
  const std::byte* prefetch;                            // Each tile fetches a share of the next.
  int64_t prefetch_step;
};

template <class Method, int kRows, int kVectors>
void MultiplyTile(const Rows& rows, int64_t first_row, Strip& strip, int32_t* output) {
  std::array<Vector, size_t{kRows} * kVectors> sums;
  HWY_UNROLL(24)
  for (int i = 0; i < kRows * kVectors; ++i)
    sums[i] = hn::Load(Ints(), &strip.starts[i % kVectors * kLanes]);

  const std::byte* b = strip.weights;
  const std::byte* prefetch = strip.prefetch;
  const int64_t prefetch_step = strip.prefetch_step;
  const std::byte* const* a = rows.starts + first_row;
  for (const int64_t tap : rows.taps) {
    std::array<const std::byte*, kRows> starts;
    HWY_UNROLL(6)
    for (int row = 0; row < kRows; ++row) starts[row] = a[row];
    const int64_t end = tap + rows.tap_bytes;
    for (int64_t at = tap; at < end; at += 4, prefetch += prefetch_step) {
      __builtin_prefetch(prefetch, 0, 2);
      std::array<Vector, kVectors> weights;
      HWY_UNROLL(4)
      for (int i = 0; i < kVectors; ++i, b += kLanes * Method::kRun) weights[i] = Method::Load(b);
      HWY_UNROLL(6)
      for (int row = 0; row < kRows; ++row) {
        int32_t run;
        std::memcpy(&run, starts[row] + at, 4);
        const Vector x = hn::Set(Ints(), run);
        HWY_UNROLL(4)
        for (int i = 0; i < kVectors; ++i)
          Method::AddProducts(x, weights[i], sums[row * kVectors + i]);
      }
    }
  }
  strip.prefetch = prefetch;
  HWY_UNROLL(24)
  for (int i = 0; i < kRows * kVectors; ++i)
    hn::Store(sums[i], Ints(), output + i / kVectors * kPanelWidth + i % kVectors * kLanes);
}

// By the number of vectors and then of rows, each less one.
template <class Method>
constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{&MultiplyTile<Method, kIndex % kTileRows + 1, kIndex / kTileRows + 1>...};
}(std::make_integer_sequence<int, kTileRows * kMostVectors>());

// Copies each row's taps into one run of unsigned `Element`s, in the thread's own buffer.
template <class Element>
Rows Gather(const ByteGemmBlock& block, int32_t zero) {
  using Tag = hn::ScalableTag<Element>;
  using Bytes = hn::Rebind<uint8_t, Tag>;
  constexpr int64_t kStep = hn::MaxLanes(Tag());
  constexpr int64_t kSize = sizeof(Element);
  static constexpr int64_t kOnlyTap = 0;
  const int64_t count = std::ssize(block.rows);
  const int64_t depth = block.depth;
  const int64_t tap_bytes = RoundUp(depth * kSize, 4);
  const int64_t row_bytes = RoundUp(std::ssize(block.taps) * tap_bytes + kStep * kSize, 64);
  std::byte* buffer = TileBuffer(count * (row_bytes + 12));
  auto* starts = reinterpret_cast<const std::byte**>(buffer + count * row_bytes);
  auto* totals = reinterpret_cast<int32_t*>(starts + count);

  const auto flip = hn::Set(Bytes(), block.left.dtype == DType::kInt8 ? 0x80 : 0);
  const int64_t tail = depth % kStep;
  const auto tail_flip = hn::IfThenElseZero(hn::FirstN(Bytes(), tail), flip);
  const bool sums = block.right_zeros != nullptr;
  for (int64_t row = 0; row < count; ++row) {
    starts[row] = buffer + row * row_bytes;
    auto* target = reinterpret_cast<Element*>(buffer + row * row_bytes);
    auto total = hn::Zero(hn::Repartition<uint64_t, Bytes>());
    const auto store = [&](hn::Vec<Bytes> x, int64_t at) HWY_ATTR {
      if (sums) total = hn::Add(total, hn::SumsOf8(x));
      if constexpr (kSize == 1) {
        hn::StoreU(x, Tag(), target + at);
      } else {
        hn::StoreU(hn::PromoteTo(Tag(), x), Tag(), target + at);
      }
    };
    for (const int64_t tap : block.taps) {
      const auto* source = reinterpret_cast<const uint8_t*>(block.rows[row] + tap);
      int64_t at = 0;
      for (; at + kStep <= depth; at += kStep)
        store(hn::Xor(hn::LoadU(Bytes(), source + at), flip), at);
      if (tail > 0) store(hn::Xor(hn::LoadN(Bytes(), source + at, tail), tail_flip), at);
      target += tap_bytes / kSize;
    }
    if (!sums) continue;
    totals[row] = static_cast<int32_t>(hn::ReduceSum(hn::Repartition<uint64_t, Bytes>(), total) -
                                       std::ssize(block.taps) * depth * zero);
  }
  return {starts, {&kOnlyTap, 1}, std::ssize(block.taps) * tap_bytes, sums ? totals : nullptr};
}

void TakeOutRightZeros(const int32_t* zeros, const int32_t* totals, int32_t* sums,
                       const SumsTile& tile) {
  for (int64_t column = 0; column < tile.columns; column += kLanes) {
    const Vector zero = hn::LoadN(Ints(), zeros + tile.column + column, tile.columns - column);
    for (int64_t row = 0; row < tile.rows; ++row) {
      int32_t* sum = sums + row * kPanelWidth + column;
      hn::Store(hn::NegMulAdd(zero, hn::Set(Ints(), totals[row]), hn::Load(Ints(), sum)), Ints(),
                sum);
    }
  }
}

// The sum of (a - za) * (b - zb) is that of a * b, less za times that of b, less zb times that of
// a - za. The panel holds the second, and Gather() finds the third.
template <class Method>
void MultiplyBlock(const ByteGemmBlock& block) {
  const bool is_signed = block.left.dtype == DType::kInt8;
  const int32_t zero = block.left.zero + (is_signed ? 128 : 0);
  const bool in_place = Method::kRun == 4 && (block.depth % 4 == 0 || block.has_slack) &&
                        !is_signed && block.right_zeros == nullptr;
  const Rows rows = in_place ? Rows{block.rows.data(), block.taps, block.depth}
                             : Gather<typename Method::Element>(block, zero);
  const int64_t depth = std::ssize(block.taps) * RoundUp(block.depth, Method::kRun);

  // Even tiles, as in gemm_block.cc.
  const int64_t count = std::ssize(block.rows);
  const int64_t tiles = CeilDiv(count, kTileRows);
  const int64_t least = count / tiles;
  const int64_t taller = count % tiles;

  alignas(64) std::array<int32_t, kRowsPerRescale * kPanelWidth> sums;
  Strip strip;
  strip.prefetch_step = CeilDiv(kPanelWidth * Method::kRun, tiles);
  const std::byte* panel = block.panels;
  for (int64_t column = 0; column < block.columns; column += kPanelWidth) {
    const int64_t columns = std::min(kPanelWidth, block.columns - column);
    const int64_t vectors = CeilDiv(columns, kLanes);
    for (int64_t lane = 0; lane < columns; lane += kLanes) {
      const Vector bias =
          block.bias == nullptr
              ? hn::Zero(Ints())
              : hn::LoadN(Ints(), block.bias + block.column + column + lane, columns - lane);
      const Vector totals = hn::LoadU(Ints(), reinterpret_cast<const int32_t*>(panel) + lane);
      hn::Store(hn::NegMulAdd(totals, hn::Set(Ints(), zero), bias), Ints(), &strip.starts[lane]);
    }
    strip.weights = panel + vectors * kLanes * 4;
    panel = strip.weights + vectors * kLanes * depth;
    strip.prefetch = panel;

    for (int64_t tile = 0, row = 0; tile < tiles;) {
      SumsTile done = {sums.data(),
                       kPanelWidth,
                       0,
                       columns,
                       block.column + column,
                       block.place + row * block.rescaling.row_step + column};
      for (; tile < tiles && done.rows + kTileRows <= kRowsPerRescale; ++tile) {
        const int64_t height = least + (tile < taller ? 1 : 0);
        kTiles<Method>[(vectors - 1) * kTileRows + height - 1](rows, row + done.rows, strip,
                                                               &sums[done.rows * kPanelWidth]);
        done.rows += height;
      }
      if (rows.totals != nullptr)
        TakeOutRightZeros(block.right_zeros, rows.totals + row, sums.data(), done);
      block.rescale(block.rescaling, done);
      row += done.rows;
    }
  }
}

template <class Method>
ByteGemmLoops LoopsOf() {
  return {&MultiplyBlock<Method>, kLanes, kPanelWidth, Method::kRun};
}

ByteGemmLoops LoopsForTarget() {
  if constexpr (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2) {
    if (HasVnni(sizeof(Vector))) return LoopsOf<WithVnni>();
  }
  return LoopsOf<InShorts>();
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(LoopsForTarget);

ByteGemmLoops FindByteGemmLoops() { return HWY_DYNAMIC_DISPATCH(LoopsForTarget)(); }

}  // namespace sluice
#endif
