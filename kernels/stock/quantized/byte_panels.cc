#include "kernels/stock/quantized/byte_panels.h"

#include <cstring>

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// Packs one tap of a column, and returns its total. `Run` is an unsigned integer as long as a run.
template <class Run>
int32_t PackTap(const uint8_t* column, int64_t depth, uint8_t flip, std::byte* packed,
                int64_t run_step) {
  constexpr int64_t kRun = sizeof(Run);
  const auto flips = static_cast<Run>(flip * 0x01010101U);
  int64_t at = 0;
  for (; at + kRun <= depth; at += kRun, packed += run_step) {
    Run run;
    std::memcpy(&run, column + at, kRun);
    run ^= flips;
    std::memcpy(packed, &run, kRun);
  }
  for (; at < depth; ++at) *packed++ = static_cast<std::byte>(column[at] ^ flip);

  uint32_t shifted = 0;  // Compilers sum unsigned bytes fastest.
  for (at = 0; at < depth; ++at) shifted += static_cast<uint8_t>(column[at] ^ flip ^ 0x80);
  return static_cast<int32_t>(shifted - 128 * depth);
}

}  // namespace

BytePanels::BytePanels(Operand b, const Layout& by_column, int64_t columns, int64_t taps,
                       int64_t depth, const ByteGemmLoops& loops, KernelBuilder& builder)
    : format_{loops,   b.size() / columns / taps / depth,
              columns, taps,
              depth,   static_cast<uint8_t>(b.dtype() == DType::kUint8 ? 0x80 : 0)} {
  const int64_t bytes = format_.matrices * matrix_bytes();
  if (!b.is_constant()) {
    input_ = builder.Read(b, by_column);
    scratch_ = builder.ReserveScratch(bytes);
    return;
  }
  const auto pack = [&](const Tensor& weights, std::byte* packed, Team& team) {
    const Tensor plain = NewTensor(by_column);
    CopyInto(weights, plain, team);
    format_.Pack(plain.data<uint8_t>(), packed, team);
  };
  const auto unpack = [by_column, format = format_](const std::byte* packed, const Tensor& weights,
                                                    Team& team) {
    const Tensor plain = NewTensor(by_column);
    format.Unpack(packed, plain.data<uint8_t>());
    CopyInto(plain, weights, team);
  };
  constant_ = builder.Packed(
      b, {absl::StrCat(Dims{by_column.strides}, " as ", columns, " columns of ", taps,
                       " taps in byte panels of ", loops.panel_width, " by ", loops.run),
          bytes, pack, unpack});
}

const std::byte* BytePanels::Get(const Call& call) const {
  if (constant_) return constant_.get();
  format_.Pack(call.input<uint8_t>(input_), call.scratch + scratch_, call.team);
  return call.scratch + scratch_;
}

BytePanels::Format::Place BytePanels::Format::PlaceOf(int64_t index) const {
  const int64_t column = index % columns;
  const int64_t lane = column % loops.panel_width;
  const int64_t panel = index / columns * matrix_bytes() + OffsetOf(column - lane);
  const int64_t width = std::min(loops.panel_width, RoundUp(columns - column + lane, loops.lanes));
  return {panel + lane * 4, panel + width * 4 + lane * loops.run, width * loops.run};
}

void BytePanels::Format::Pack(const uint8_t* by_column, std::byte* packed, Team& team) const {
  if (columns % loops.lanes != 0 || depth % loops.run != 0)
    std::memset(packed, 0, matrices * matrix_bytes());
  const auto pack = loops.run == 4 ? PackTap<uint32_t> : PackTap<uint16_t>;
  const Cost each = {.cycles = static_cast<double>(taps * depth) / 2};
  team.ParallelFor(matrices * columns, each, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const Place place = PlaceOf(index);
      uint32_t total = 0;
      for (int64_t tap = 0; tap < taps; ++tap) {
        total += pack(by_column + (index * taps + tap) * depth, depth, flip,
                      packed + place.first_run + tap * CeilDiv(depth, loops.run) * place.run_step,
                      place.run_step);
      }
      std::memcpy(packed + place.total, &total, 4);
    }
  });
}

void BytePanels::Format::Unpack(const std::byte* packed, uint8_t* by_column) const {
  for (int64_t index = 0; index < matrices * columns; ++index) {
    const Place place = PlaceOf(index);
    for (int64_t each = 0; each < taps * depth; ++each) {
      const int64_t at = each / depth * RoundUp(depth, loops.run) + each % depth;
      const std::byte stored =
          packed[place.first_run + at / loops.run * place.run_step + at % loops.run];
      *by_column++ = std::to_integer<uint8_t>(stored) ^ flip;
    }
  }
}

}  // namespace sluice
