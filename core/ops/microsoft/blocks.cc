// The ops for weights that are quantised in blocks.

#include "core/ops/standard/blocks.h"

#include <bit>

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"

namespace sluice::microsoft {
namespace {

constexpr DTypeSet kCodes = {DType::kUint8};
constexpr DTypeSet kReals = kHalves | DTypeSet{DType::kFloat32};
constexpr int64_t kRoundsToBytes = 4;  // An accuracy_level.

int64_t BitsOf(const TypedNode& node) {
  const int64_t bits = node.Int("bits");
  Require(bits == 2 || bits == 4 || bits == 8, "bits is ", bits, ": expected 2, 4 or 8");
  return bits;
}

// Older files have these flat.
Operand Shaped(Operand x, const Shape& shape) {
  CheckShape(shape);
  if (x.size() != Product(shape)) x.RequireShape(shape);
  return Reshape(x, shape);
}

// To a byte for each, in that shape.
Operand UnpackZeroPoints(Operand packed, int64_t bits, const Shape& shape) {
  Shape bytes = shape;
  bytes.back() = CeilDiv(shape.back() * bits, 8);
  return Derive(absl::StrCat(bits, "-bit zero points ", Dims{shape}), {packed},
                [&] { return UnpackCodes(Shaped(packed, bytes), bits, shape.back()); });
}

Operand MatMulNBits(const TypedNode& node, Operand a, Operand codes, Operand scales,
                    Operand zero_points, Operand groups, Operand bias) {
  if (groups) Unsupported("MatMulNBits with g_idx");
  if (node.Flag("weight_prepacked")) Unsupported("weights that are packed for a GPU");
  const int64_t bits = BitsOf(node);
  const int64_t block = node.Int("block_size");
  Require(block >= ops::BlockMatMul::kBlockUnit && block <= kMaxElements &&
              std::has_single_bit(static_cast<uint64_t>(block)),
          "block_size is ", block, ": expected a power of 2, from 16 up");
  const int64_t depth = node.Int("K");
  const int64_t columns = node.Int("N");
  CheckShape({columns, depth});
  const Shape blocks = {columns, CeilDiv(depth, block)};
  if (zero_points) {
    zero_points = zero_points.dtype() == DType::kUint8 ? UnpackZeroPoints(zero_points, bits, blocks)
                                                       : Shaped(zero_points, blocks);
  }
  const Operand y = Apply("BlockMatMul",
                          {a, Shaped(codes, {columns, blocks[1] * block * bits / 8}),
                           Shaped(scales, blocks), zero_points},
                          {{"bits", bits},
                           {"block_size", block},
                           {"depth", depth},
                           {"rounds", node.Int("accuracy_level") == kRoundsToBytes ? 1 : 0}});
  if (!bias) return y;
  bias.RequireShape({columns});
  return y + bias;
}

// Of uint8. core/passes/nibbles.cc recasts the nodes whose data has a type of 4 bits.
Operand GatherBlockQuantized(const TypedNode& node, Operand codes, Operand indices, Operand scales,
                             Operand zero_points) {
  const int64_t bits = BitsOf(node);
  scales.RequireRank(1, kMaxRank);
  if (zero_points) zero_points = UnpackZeroPoints(zero_points, bits, scales.shape());
  return GatherBlocks(
      node, {codes, scales, zero_points, static_cast<double>(1 << (bits - 1)), bits}, indices);
}

}  // namespace

void DefineBlocks(OpRegistry& ops) {
  ops.Define("com.microsoft.MatMulNBits")
      .Input("A", kReals)
      .Input("B", kCodes)
      .Input("scales", kReals)
      .Input("zero_points", kOptional | (kCodes | kReals))
      .Input("g_idx", kOptional)
      .Input("bias", kOptional)
      .Output("Y")
      .Attribute("K", AttributeKind::kInt, kRequired)
      .Attribute("N", AttributeKind::kInt, kRequired)
      .Attribute("accuracy_level", 0)
      .Attribute("bits", 4)
      .Attribute("block_size", AttributeKind::kInt, kRequired)
      .Attribute("weight_prepacked", 0)
      .Expand(MatMulNBits);
  WithGatherBlocksAttributes(ops.Define("com.microsoft.GatherBlockQuantized"))
      .Input("data", kCodes)
      .Input("indices", DTypeSet{DType::kInt32, DType::kInt64})
      .Input("scales", kReals)
      .Input("zero_points", kOptional | kCodes)
      .Output("output", TypeSource{.input = "scales"})
      .Expand(GatherBlockQuantized);
}

}  // namespace sluice::microsoft
