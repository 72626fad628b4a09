#include "core/ops/standard/blocks.h"

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/matmuls.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr DTypeSet kCodes = {DType::kUint8};

Operand AsSigned(Operand codes, int64_t bits) {
  const auto sign = static_cast<double>(1 << (bits - 1));
  return Cast(Apply("BitwiseXor", {codes, Scalar(codes, sign)}), DType::kInt8) + -sign;
}

// From a value for each block to one for each of the `count` places along an axis.
Operand Spread(Operand parameter, int64_t axis, int64_t block, int64_t count) {
  CheckAllocation(count * 16);
  Ints blocks = Iota(count);
  for (int64_t& place : blocks) place /= block;
  return Apply("Gather", {parameter, List(parameter, blocks)}, {{"axis", axis}});
}

// A constant of int4 or uint4, from the bytes that the file has to int8 or uint8.
Operand Nibbles(const TypedNode& node, Operand bytes) {
  const auto& shape = node.Get<Ints>("shape");
  const Operand codes = Reshape(UnpackCodes(bytes, 4, Product(shape)), shape);
  return node.Flag("signed") ? AsSigned(codes, 4) : codes;
}

ops::BlockMatMul InferBlockMatMul(const TypedNode& node, Operand a, Operand codes, Operand scales,
                                  Operand zero_points) {
  a.RequireRank(1, kMaxRank);
  Shape shape = a.shape();
  Require(shape.back() == node.Int("depth"), "cannot multiply ", Dims{shape}, " by ",
          Dims{Shape{node.Int("depth"), codes.shape()[0]}});
  shape.back() = codes.shape()[0];
  return {.outputs = {{a.dtype(), std::move(shape)}},
          .a = a,
          .codes = codes,
          .scales = scales,
          .zero_points = zero_points,
          .bits = node.Int("bits"),
          .block = node.Int("block_size"),
          .rounds = node.Flag("rounds"),
          .flops = 2 * static_cast<double>(a.size()) * static_cast<double>(codes.shape()[0])};
}

// For weights that are not constant.
Operand WidenAndMultiply(const TypedNode& node, Operand a, Operand codes, Operand scales,
                         Operand zero_points) {
  const int64_t bits = node.Int("bits");
  const int64_t depth = node.Int("depth");
  const auto spread = [&](Operand x) {
    return Spread(Cast(x, a.dtype()), 1, node.Int("block_size"), depth);
  };
  const Operand steps = Cast(UnpackCodes(codes, bits, depth), a.dtype()) -
                        (zero_points ? spread(zero_points) : Scalar(a, 1 << (bits - 1)));
  return MatMul(a, Transpose(steps * spread(scales), {1, 0}));
}

// The weights are [columns, depth] whatever transB says.
Operand BlockGemm(const TypedNode& node, Operand a, Operand codes, Operand scales,
                  Operand zero_points, Operand c) {
  Attributes attributes;
  for (const char* name : {"bits", "block_size", "depth"})
    attributes.emplace_back(name, node.Int(name));
  const Operand left = GemmOperands(node, a, codes).first;
  return FinishGemm(node, Apply("BlockMatMul", {left, codes, scales, zero_points}, attributes), c);
}

Operand GatherNibbles(const TypedNode& node, Operand codes, Operand indices, Operand scales,
                      Operand zero_points) {
  return GatherBlocks(node, {codes, scales, zero_points, 0, node.Int("bits"), node.Flag("signed")},
                      indices);
}

OpDefinition& DefineProduct(OpRegistry& ops, std::string_view name) {
  return ops.DefinePrivate(name)
      .Input("A", kHalves | DTypeSet{DType::kFloat32})
      .Input("codes", kCodes)
      .Input("scales")
      .Input("zero_points", kOptional)
      .Output("Y")
      .Attribute("bits", AttributeKind::kInt)
      .Attribute("block_size", AttributeKind::kInt)
      .Attribute("depth", AttributeKind::kInt);
}

}  // namespace

Operand UnpackCodes(Operand bytes, int64_t bits, int64_t count) {
  Operand codes = bytes;
  if (bits < 8) {
    std::vector<uint8_t> shifts;
    for (int64_t shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
    Shape shape = bytes.shape();
    shape.push_back(1);
    const Operand shifted =
        Apply("BitShift", {Reshape(bytes, shape), Constant(bytes, VectorOf(shifts))},
              {{"direction", "RIGHT"}});
    shape.pop_back();
    shape.back() *= 8 / bits;
    codes = Reshape(Apply("BitwiseAnd", {shifted, Scalar(bytes, (1 << bits) - 1)}), shape);
  }
  return codes.shape().back() == count ? codes : Slice(codes, -1, 0, count);
}

Operand GatherBlocks(const TypedNode& node, const BlockTable& table, Operand indices) {
  table.codes.RequireRank(1, kMaxRank);
  const int64_t rank = table.codes.rank();
  const int64_t axis = NormalizeAxis(node.Int("gather_axis"), rank);
  const int64_t block_axis = NormalizeAxis(node.Int("quantize_axis"), rank);
  const int64_t block = node.Int("block_size");
  Require(block > 0 && block <= kMaxElements, "block_size is ", block, ", which is out of range");
  Require(table.bits == 8 || axis != rank - 1, "it cannot gather along the axis that is packed");
  Shape shape = table.codes.shape();
  shape.at(rank - 1) *= 8 / table.bits;
  Shape blocks = shape;
  blocks[block_axis] = CeilDiv(shape[block_axis], block);
  table.scales.RequireShape(blocks);
  if (table.zero_points) table.zero_points.RequireShape(blocks);

  const auto size = static_cast<double>(shape[axis]);
  const Operand given = Cast(indices, DType::kInt64);
  const Operand first = Scalar(given, 0);
  const Operand forward = Where(Apply("Less", {given, first}), given + size, given);
  const Operand index = Apply("Clip", {forward, first, Scalar(given, size - 1)});
  const auto gather = [&](Operand x, Operand at) {
    return Apply("Gather", {x, at}, {{"axis", axis}});
  };
  const auto parameter = [&](Operand x) {
    if (axis == block_axis) return gather(x, index / Scalar(index, static_cast<double>(block)));
    const int64_t moved = block_axis + (block_axis > axis ? indices.rank() - 1 : 0);
    return Spread(gather(x, index), moved, block, shape[block_axis]);
  };

  Operand codes = gather(table.codes, index);
  if (table.bits < 8) codes = UnpackCodes(codes, table.bits, shape.back());
  if (table.is_signed) codes = AsSigned(codes, table.bits);
  codes = Cast(codes, DType::kFloat32);
  const Operand zero = table.zero_points ? Cast(parameter(table.zero_points), DType::kFloat32)
                                         : Scalar(codes, table.usual_zero_point);
  const Operand values = (codes - zero) * Cast(parameter(table.scales), DType::kFloat32);
  Shape aligned = indices.shape();
  aligned.insert(aligned.end(), rank - 1 - axis, 1);
  const Operand in_range = Reshape(Apply("Equal", {index, forward}), aligned);
  return Cast(Where(in_range, values, Scalar(values, 0)), table.scales.dtype());
}

OpDefinition& WithGatherBlocksAttributes(OpDefinition& definition) {
  return definition.Attribute("bits", 4)
      .Attribute("block_size", 128)
      .Attribute("gather_axis", 0)
      .Attribute("quantize_axis", 1);
}

void DefineBlocks(OpRegistry& ops) {
  DefinePacking(ops);
  ops.DefinePrivate("Nibbles")
      .Input("bytes")
      .Output("values")
      .Attribute("shape", AttributeKind::kInts)
      .Attribute("signed", 0)
      .Expand(Nibbles);
  DefineProduct(ops, "BlockMatMul")
      .Attribute("rounds", 0)
      .Rule(InferBlockMatMul)
      .Expand(WidenAndMultiply)
      .InFloat32();
  WithGemmAttributes(DefineProduct(ops, "BlockGemm")).Input("C", kOptional).Expand(BlockGemm);
  WithGatherBlocksAttributes(ops.DefinePrivate("GatherNibbles"))
      .Input("data")
      .Input("indices", DTypeSet{DType::kInt32, DType::kInt64})
      .Input("scales", kFloats)
      .Input("zero_points", kOptional | (kIntegers | kNarrowIntegers))
      .Output("output", TypeSource{.input = "scales"})
      .Attribute("signed", 0)
      .Expand(GatherNibbles);
}

}  // namespace sluice
