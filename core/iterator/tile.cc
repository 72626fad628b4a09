#include "core/iterator/tile.h"

#include <array>
#include <cstdlib>
#include <memory>

#include "core/simd/isa.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"
#include "core/threading/per_thread.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/iterator/tile.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file once for each instruction set.
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

// The elements may be of any type of T's size, so they are not read through a plain T*.
template <class T>
HWY_INLINE void CopyEach(int64_t count, const T* from, int64_t from_step, T* to, int64_t to_step) {
  HWY_UNROLL(4)
  for (int64_t i = 0; i < count; ++i)
    hwy::CopyBytes<sizeof(T)>(from + i * from_step, to + i * to_step);
}

template <class T>
HWY_INLINE void GatherRow(int64_t count, const T* from, int64_t step, T* to) {
  const StreamingTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  int64_t i = 0;
  if (step == 1) {
    // At the size of a tile, this beats the string instructions that memcpy() would use.
    HWY_UNROLL(4)
    for (; i + kLanes <= count; i += kLanes) hn::StoreU(hn::LoadU(d, from + i), d, to + i);
  } else if (step == 0) {
    T value;
    hwy::CopyBytes<sizeof(T)>(from, &value);
    HWY_UNROLL(4)
    for (; i + kLanes <= count; i += kLanes) hn::StoreU(hn::Set(d, value), d, to + i);
  } else if (step == -1) {
    for (; i + kLanes <= count; i += kLanes) {
      hn::StoreU(hn::Reverse(d, hn::LoadU(d, from - i - (kLanes - 1))), d, to + i);
    }
  } else if (step == 2) {
    // Stops a vector short, so as not to read past the last element.
    for (; i + kLanes < count; i += kLanes) {
      const T* pair = from + 2 * i;
      hn::StoreU(hn::ConcatEven(d, hn::LoadU(d, pair + kLanes), hn::LoadU(d, pair)), d, to + i);
    }
  }
  if (i < count) CopyEach(count - i, from + i * step, step, to + i, 1);
}

// Shuffles are cheap within 16-byte blocks and dear across them, so a vector is loaded as two
// blocks from different lines, and each block is transposed on its own.
template <class T>
struct Transposer {
  using Tag = hn::CappedTag<T, 32 / sizeof(T)>;
  static constexpr int64_t kRows = 16 / sizeof(T);
  static constexpr int64_t kColumns = hn::MaxLanes(Tag());

  static HWY_INLINE hn::Vec<Tag> LoadBlocks(const T* from, int64_t from_step) {
    if constexpr (kColumns == kRows) {
      return hn::LoadU(Tag(), from);
    } else {
      const hn::Half<Tag> half;
      return hn::Combine(Tag(), hn::LoadU(half, from + kRows * from_step), hn::LoadU(half, from));
    }
  }

  static HWY_INLINE void Move(const T* from, int64_t from_step, T* to, int64_t to_step) {
    const Tag d;
    std::array<hn::Vec<Tag>, kRows> lines;
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kRows; ++i) lines[i] = LoadBlocks(from + i * from_step, from_step);
    HWY_UNROLL(4)
    for (int64_t round = 1; round < kRows; round *= 2) {
      const auto before = lines;
      HWY_UNROLL(8)
      for (int64_t i = 0; i < kRows / 2; ++i) {
        lines[2 * i] = hn::InterleaveLower(d, before[i], before[i + kRows / 2]);
        lines[2 * i + 1] = hn::InterleaveUpper(d, before[i], before[i + kRows / 2]);
      }
    }
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kRows; ++i) hn::StoreU(lines[i], d, to + i * to_step);
  }
};

// Into the second-level cache, since in the first such columns would evict each other.
template <class T>
HWY_INLINE void Fetch(TileSize size, const T* from, int64_t column_step) {
  constexpr int64_t kCacheLine = 64 / sizeof(T);
  for (int64_t column = 0; column < size.columns; ++column) {
    for (int64_t row = 0; row < size.rows; row += kCacheLine)
      __builtin_prefetch(from + column * column_step + row, 0, 2);
  }
}

// The source is dense along each column, and the target along each row.
template <class T>
void Transpose(TileSize size, const T* from, int64_t column_step, T* to, int64_t row_step) {
  using Block = Transposer<T>;
  constexpr int64_t kCachedElements = (1 << 20) / sizeof(T);
  const int64_t rows = size.rows / Block::kRows * Block::kRows;
  const int64_t columns = size.columns / Block::kColumns * Block::kColumns;
  // Such a source is unlikely to be cached, and the hardware does not foresee its short columns.
  const bool scattered = columns * std::abs(column_step) >= kCachedElements;
  for (int64_t column = 0; column < columns; column += Block::kColumns) {
    if (const int64_t ahead = column + 2 * Block::kColumns; scattered && ahead < columns)
      Fetch({rows, Block::kColumns}, from + ahead * column_step, column_step);
    for (int64_t row = 0; row < rows; row += Block::kRows) {
      Block::Move(from + column * column_step + row, column_step, to + row * row_step + column,
                  row_step);
    }
  }
  for (int64_t column = columns; column < size.columns; ++column) {
    CopyEach(rows, from + column * column_step, 1, to + column, row_step);
  }
  for (int64_t row = rows; row < size.rows; ++row) {
    CopyEach(size.columns, from + row, column_step, to + row * row_step, 1);
  }
}

template <class T>
void CopyTileOf(TileSize size, const std::byte* source, TileSteps source_steps, std::byte* target,
                TileSteps target_steps) {
  constexpr int64_t kSize = sizeof(T);
  const auto* from = reinterpret_cast<const T*>(source);
  auto* to = reinterpret_cast<T*>(target);
  const TileSteps in = {source_steps.row / kSize, source_steps.column / kSize};
  const TileSteps out = {target_steps.row / kSize, target_steps.column / kSize};

  if (out.column == 1 && in.row == 1 && in.column != 1 && in.column != 0) {
    return Transpose(size, from, in.column, to, out.row);
  }
  for (int64_t row = 0; row < size.rows; ++row) {
    if (out.column == 1) {
      GatherRow(size.columns, from + row * in.row, in.column, to + row * out.row);
    } else {
      CopyEach(size.columns, from + row * in.row, in.column, to + row * out.row, out.column);
    }
  }
}

void CopyTileForTarget(int64_t element_size, TileSize size, const std::byte* source,
                       TileSteps source_steps, std::byte* target, TileSteps target_steps) {
  const auto copy = VisitBySize(element_size, []<class T>(T) { return &CopyTileOf<T>; });
  copy(size, source, source_steps, target, target_steps);
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

HWY_EXPORT(CopyTileForTarget);

void CopyTile(int64_t element_size, TileSize size, const std::byte* source, TileSteps source_steps,
              std::byte* target, TileSteps target_steps) {
  HWY_DYNAMIC_DISPATCH(CopyTileForTarget)(element_size, size, source, source_steps, target,
                                          target_steps);
}

std::byte* TileBuffer(int64_t bytes) {
  struct Buffer {
    std::shared_ptr<std::byte> memory;
    int64_t capacity = 0;
  };
  auto& buffer = PerThread<Buffer>();
  if (bytes > buffer.capacity) buffer = {AllocateBytes(bytes), bytes};
  return buffer.memory.get();
}

}  // namespace sluice
#endif
