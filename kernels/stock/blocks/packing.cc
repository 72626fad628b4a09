#include "kernels/stock/blocks/packing.h"

#include <algorithm>

#include "core/elementwise/gguf_blocks.h"
#include "core/ops/standard/blocks.h"

namespace sluice {
namespace {

constexpr Cost kOneCode = {.cycles = 8, .bytes = 2};
constexpr Cost kOneWeight = {.cycles = 4, .bytes = 5};

// Words are little-endian, so a row of any of them is one stream of bytes.
struct Rows {
  Rows(const TensorType& unpacked, const TensorType& packed)
      : codes(unpacked.shape.back()),
        bytes(packed.shape.back() * SizeOf(packed.dtype)),
        count(Product(packed.shape, 0, packed.shape.size() - 1)) {}

  void ForEach(Team& team, const auto& body) const {
    team.ParallelFor(count, kOneCode * static_cast<double>(codes), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) body(row);
    });
  }

  int64_t codes;
  int64_t bytes;
  int64_t count;
};

// Both take the place of the number's lowest bit. The bytes start as zeros.
void WriteNumber(uint64_t number, int64_t bit, uint8_t* bytes) {
  for (; number != 0; bit += 8 - bit % 8) {
    bytes[bit / 8] |= number << (bit % 8);
    number >>= 8 - bit % 8;
  }
}

uint64_t ReadNumber(const uint8_t* bytes, int64_t bit, int64_t width) {
  uint64_t number = 0;
  for (int64_t at = bit; at < bit + width; at += 8 - at % 8)
    number |= static_cast<uint64_t>(bytes[at / 8] >> (at % 8)) << (at - bit);
  return number & ((uint64_t{1} << width) - 1);
}

void PackRow(ops::Packing packing, const uint8_t* codes, int64_t count, uint8_t* bytes) {
  for (int64_t first = 0, bit = 0; first < count; first += packing.group, bit += packing.width) {
    uint64_t number = 0;
    for (int64_t i = std::min(count, first + packing.group); i-- > first;) {
      Require(codes[i] < packing.radix, "a code is ", int{codes[i]}, ": expected less than ",
              packing.radix);
      number = number * packing.radix + codes[i];
    }
    WriteNumber(number, bit, bytes);
  }
}

void UnpackRow(ops::Packing packing, const uint8_t* bytes, int64_t count, uint8_t* codes) {
  for (int64_t first = 0, bit = 0; first < count; first += packing.group, bit += packing.width) {
    uint64_t number = ReadNumber(bytes, bit, packing.width);
    const int64_t last = first + packing.group - 1;
    for (int64_t i = first; i < last; ++i, number /= packing.radix) {
      if (i < count) codes[i] = number % packing.radix;
    }
    Require(std::cmp_less(number, packing.radix), "a group holds more than ", packing.group,
            " digits of radix ", packing.radix);
    if (last < count) codes[last] = number;
  }
}

Kernel MakePack(const ops::Pack& op, KernelBuilder& builder) {
  return [codes = builder.ReadContiguous(op.codes), packing = op.packing,
          rows = Rows(op.codes.type(), op.outputs[0])](const Call& call) {
    rows.ForEach(call.team, [&](int64_t row) {
      uint8_t* const bytes = call.output<uint8_t>() + row * rows.bytes;
      std::fill_n(bytes, rows.bytes, 0);
      PackRow(packing, call.input<uint8_t>(codes) + row * rows.codes, rows.codes, bytes);
    });
  };
}

Kernel MakeUnpack(const ops::Unpack& op, KernelBuilder& builder) {
  return [words = builder.ReadContiguous(op.words), packing = op.packing,
          rows = Rows(op.outputs[0], op.words.type())](const Call& call) {
    rows.ForEach(call.team, [&](int64_t row) {
      UnpackRow(packing, call.input<uint8_t>(words) + row * rows.bytes, rows.codes,
                call.output<uint8_t>() + row * rows.codes);
    });
  };
}

Kernel MakeDequantize(const ops::DequantizePacked& op, KernelBuilder& builder) {
  return [bytes = builder.ReadContiguous(op.bytes), format = *op.format,
          blocks = op.bytes.size() / op.format->bytes](const Call& call) {
    const Cost cost = kOneWeight * static_cast<double>(format.elements);
    call.team.ParallelFor(blocks, cost, [&](int64_t begin, int64_t end) {
      for (int64_t block = begin; block < end; ++block) {
        format.decode(call.input<uint8_t>(bytes) + block * format.bytes,
                      call.output<float>() + block * format.elements, format.elements);
      }
    });
  };
}

}  // namespace

void OfferPacking(Backend& backend) {
  backend.Offer("pack", MakePack);
  backend.Offer("unpack", MakeUnpack);
  backend.Offer("decode blocks", MakeDequantize);
}

}  // namespace sluice
