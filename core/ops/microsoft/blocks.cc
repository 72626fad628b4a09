// The ops for weights that are quantised in blocks.

#include "core/ops/standard/blocks.h"

#include <array>
#include <bit>

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"
#include "core/tensor/storage.h"

namespace sluice::microsoft {
namespace {

constexpr DTypeSet kCodes = {DType::kUint8};
constexpr DTypeSet kNibbles = {DType::kInt4, DType::kUint4};
constexpr DTypeSet kReals = kHalves | DTypeSet{DType::kFloat32};
constexpr int64_t kRoundsToBytes = 4;  // An accuracy_level.

int64_t BitsOf(const TypedNode& node) {
  const int64_t bits = node.Int("bits");
  Require(bits == 2 || bits == 4 || bits == 8, "bits is ", bits, ": expected 2, 4 or 8");
  return bits;
}

int64_t BlockSizeOf(const TypedNode& node) {
  const int64_t block = node.Int("block_size");
  Require(block >= ops::BlockMatMul::kBlockUnit && block <= kMaxElements &&
              std::has_single_bit(static_cast<uint64_t>(block)),
          "block_size is ", block, ": expected a power of 2, from 16 up");
  return block;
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
  const int64_t block = BlockSizeOf(node);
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

// What each code of bitsandbytes' two types stands for, as a share of its block's largest weight.
using Levels = std::array<float, 16>;
constexpr Levels kFloat4 = {0.0F,  1.0F / 192,  2.0F / 3,  1,  1.0F / 3,  0.5F,  1.0F / 6,  0.25F,
                            -0.0F, -1.0F / 192, -2.0F / 3, -1, -1.0F / 3, -0.5F, -1.0F / 6, -0.25F};
constexpr Levels kNormalFloat4 = {-1,           -0.6961928F,  -0.52507305F, -0.39491749F,
                                  -0.28444138F, -0.18477343F, -0.09105004F, 0,
                                  0.0795803F,   0.1609302F,   0.2461123F,   0.33791524F,
                                  0.44070983F,  0.562617F,    0.72295684F,  1};

// The two levels in each possible byte, whose high bits come first.
Operand LevelsOfBytes(const TypedNode& node, const Levels& levels) {
  std::vector<float> pairs;
  for (const float first : levels) {
    for (const float second : levels) pairs.insert(pairs.end(), {first, second});
  }
  return Reshape(node.Constant(VectorOf(pairs)), {256, 2});
}

// Its levels are uneven, which no kernel reads, so the weights are widened once. The blocks run
// on from one column to the next.
Operand MatMulBnb4(const TypedNode& node, Operand a, Operand codes, Operand scales) {
  const int64_t type = node.Int("quant_type");
  Require(type == 0 || type == 1, "quant_type is ", type, ": expected 0 for FP4 or 1 for NF4");
  const Shape shape = {node.Int("N"), node.Int("K")};
  CheckShape(shape);
  const int64_t count = Product(shape);
  const int64_t bytes = CeilDiv(count, 2);
  const int64_t blocks = CeilDiv(count, BlockSizeOf(node));
  const int64_t block = std::min(BlockSizeOf(node), 2 * bytes);
  codes = Shaped(codes, {bytes});
  scales = Shaped(scales, {blocks});
  scales.RequireTypeOf(a);
  const std::string name = absl::StrCat("bitsandbytes ", type, " by ", block, " ", Dims{shape});
  const Operand weights = Derive(name, {codes, scales}, [&] {
    const Operand whole = Apply("Pad", {codes, List(codes, {0, blocks * block / 2 - bytes})});
    const Operand levels = Apply(
        "Gather",
        {LevelsOfBytes(node, type == 0 ? kFloat4 : kNormalFloat4), Cast(whole, DType::kInt32)});
    const Operand scaled =
        Reshape(levels, {blocks, block}) * Reshape(Cast(scales, DType::kFloat32), {blocks, 1});
    return Cast(Reshape(Slice(Reshape(scaled, {scaled.size()}), 0, 0, count), shape), a.dtype());
  });
  return MatMul(a, node.Flag("transB") ? Transpose(weights, {1, 0}) : weights);
}

// A type of 4 bits has a byte for each code here. core/passes/nibbles.cc recasts the nodes whose
// table is a weight of their own graph, which then stays packed.
Operand GatherBlockQuantized(const TypedNode& node, Operand codes, Operand indices, Operand scales,
                             Operand zero_points) {
  if (zero_points) zero_points.RequireTypeOf(codes);
  if (kNibbles.contains(codes.dtype()))
    return GatherBlocks(node, {codes, scales, zero_points, 0, 8}, indices);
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
  ops.Define("com.microsoft.MatMulBnb4")
      .Input("A", kReals)
      .Input("B", kCodes)
      .Input("absmax")
      .Output("Y")
      .Attribute("K", AttributeKind::kInt, kRequired)
      .Attribute("N", AttributeKind::kInt, kRequired)
      .Attribute("block_size", AttributeKind::kInt, kRequired)
      .Attribute("quant_type", AttributeKind::kInt, kRequired)
      .Attribute("training_mode", 0)
      .Attribute("transB", 1)
      .Expand(MatMulBnb4)
      .ComputedBy("MatMul");
  WithGatherBlocksAttributes(ops.Define("com.microsoft.GatherBlockQuantized"))
      .Input("data", kCodes | kNibbles)
      .Input("indices", DTypeSet{DType::kInt32, DType::kInt64})
      .Input("scales", kReals)
      .Input("zero_points", kOptional | (kCodes | kNibbles))
      .Output("output", TypeSource{.input = "scales"})
      .Expand(GatherBlockQuantized);
}

}  // namespace sluice::microsoft
