// Weights that are codes of a few bits, with a scale and a zero point for each block of them. A
// code stands for (code - zero point) * scale. Codes lie in bytes along the last axis, lowest bits
// first.

#pragma once

#include "core/ops/parameters.h"

namespace sluice {

struct GgufFormat;

namespace ops {

// `a` times the weights, which have a row of codes for each column of the result.
struct BlockMatMul {
  static constexpr int64_t kBlockUnit = 16;

  Outputs outputs;
  Operand a;
  Operand codes;   // uint8 [columns, bytes]. The last block is whole, though `a` may end in it.
  Operand scales;  // [columns, blocks]
  Operand zero_points;  // The same, of uint8 or floats. Left out, they are the middle code.
  int64_t bits = 4;     // 2, 4 or 8.
  int64_t block = 0;    // A multiple of kBlockUnit.
  bool rounds = false;  // The model allows each block of `a` to be rounded to 8 bits.
  double flops = 0;

  int64_t depth() const { return a.shape().back(); }
  int64_t columns() const { return codes.shape()[0]; }
  int64_t rows() const { return Product(a.shape(), 0, a.rank() - 1); }
  int64_t blocks() const { return scales.shape()[1]; }
};

// Each group of codes is the digits of one number, lowest first. The numbers of a row follow each
// other with no gap, and the next row starts a new word.
struct Packing {
  int64_t radix = 2;
  int64_t group = 1;
  int64_t width = 1;  // The bits of a number: 63 at most.
};

struct Pack {
  Outputs outputs;
  Operand codes;
  Packing packing;
};

struct Unpack {
  Outputs outputs;
  Operand words;
  Packing packing;
};

// To float32.
struct DequantizePacked {
  Outputs outputs;
  Operand bytes;
  const GgufFormat* format = nullptr;
};

}  // namespace ops

class OpDefinition;
class OpRegistry;
class TypedNode;

// The first `count` codes of each row of uint8, with a byte for each.
Operand UnpackCodes(Operand bytes, int64_t bits, int64_t count);

// A table that is read by index, as by Gather.
struct BlockTable {
  Operand codes;
  Operand scales;
  Operand zero_points;  // Shaped as the scales. It may be left out.
  double usual_zero_point = 0;
  int64_t bits = 8;
  bool is_signed = false;  // Of codes that are packed.
};

// Takes the node's axes and block size. An index that is out of range gives zeros.
Operand GatherBlocks(const TypedNode& node, const BlockTable& table, Operand indices);
OpDefinition& WithGatherBlocksAttributes(OpDefinition& definition);

// Pack, Unpack and DequantizePacked, for DefineBlocks().
void DefinePacking(OpRegistry& ops);

}  // namespace sluice
