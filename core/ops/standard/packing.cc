// The ops that pack codes of a few bits into words, or read them.

#include <bit>
#include <limits>

#include "core/elementwise/gguf_blocks.h"
#include "core/ops/compose.h"
#include "core/ops/standard/blocks.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

constexpr DTypeSet kCodes = {DType::kUint8};
constexpr DTypeSet kWords = {DType::kUint8, DType::kUint32};

ops::Packing PackingOf(const TypedNode& node) {
  Require(node.Has("radix") == node.Has("group_size") && node.Has("radix") != node.Has("bits"),
          "expected either 'bits', or both 'radix' and 'group_size'");
  if (node.Has("bits")) {
    const int64_t bits = node.Int("bits");
    Require(bits >= 1 && bits <= 8, "bits is ", bits, ": expected 1 to 8");
    return {.radix = int64_t{1} << bits, .group = 1, .width = bits};
  }
  const int64_t radix = node.Int("radix");
  const int64_t group = node.Int("group_size");
  Require(radix >= 2 && radix <= 256, "radix is ", radix, ": expected 2 to 256");
  Require(group >= 1, "group_size is ", group, ": expected at least 1");
  int64_t numbers = 1;
  for (int64_t digit = 0; digit < group; ++digit, numbers *= radix) {
    Require(numbers <= std::numeric_limits<int64_t>::max() / radix, "group_size is ", group,
            ": so many digits of radix ", radix, " do not fit in int64");
  }
  return {radix, group, static_cast<int64_t>(std::bit_width<uint64_t>(numbers - 1))};
}

int64_t WordsFor(int64_t codes, const ops::Packing& packing, DType word) {
  return CeilDiv(CeilDiv(codes, packing.group) * packing.width, 8 * SizeOf(word));
}

Results AlongLastAxis(const TypedNode& node, const Operands& inputs) {
  const int64_t axis = node.Axis(inputs[0]);
  Ints order = Iota(inputs[0].rank());
  if (axis == order.back()) return {};
  std::swap(order[axis], order.back());
  Operands moved = inputs;
  moved[0] = Transpose(inputs[0], order);
  Attributes attributes = node.attributes();
  std::erase_if(attributes, [](const auto& each) { return each.first == "axis"; });
  return Transpose(Apply(node.op(), moved, std::move(attributes)), order);
}

ops::Pack InferPack(const TypedNode& node, Operand codes) {
  const ops::Packing packing = PackingOf(node);
  const DType word = node.Type("output_type", DType::kUint8, kTensorTypes);
  Require(kWords.contains(word), "output_type is ", word, ": expected one of ", kWords);
  Shape shape = codes.shape();
  shape.back() = WordsFor(shape.back(), packing, word);
  return {{{word, std::move(shape)}}, codes, packing};
}

ops::Unpack InferUnpack(const TypedNode& node, Operand words, Operand count) {
  const ops::Packing packing = PackingOf(node);
  Shape shape = words.shape();
  shape.back() = count.integer();
  CheckShape(shape);
  const int64_t expected = WordsFor(shape.back(), packing, words.dtype());
  Require(words.shape().back() == expected, shape.back(), " codes take ", expected,
          " words, but the axis has ", words.shape().back());
  return {{{DType::kUint8, std::move(shape)}}, words, packing};
}

Results DecodeInFloat32(const TypedNode& node, Operand bytes) {
  const DType dtype = node.Type("output_dtype", DType::kFloat32, kTensorTypes);
  Require(kFloats.contains(dtype), "output_dtype is ", dtype, ": expected one of ", kFloats);
  if (dtype == DType::kFloat32) return {};
  const Attributes attributes = {{"format", node.Get<std::string>("format")},
                                 {"shape", node.Get<Ints>("shape")}};
  return Cast(Apply(node.op(), {bytes}, attributes), dtype);
}

ops::DequantizePacked InferDequantizePacked(const TypedNode& node, Operand bytes) {
  const GgufFormat& format = FindGgufFormat(node.Get<std::string>("format"));
  const auto& shape = node.Get<Ints>("shape");
  CheckShape(shape);
  Require(!shape.empty() && shape.back() % format.elements == 0, "the shape ", Dims{shape},
          " does not end in a multiple of ", format.elements, ", the size of a block");
  bytes.RequireShape({Product(shape) / format.elements * format.bytes});
  return {{{DType::kFloat32, shape}}, bytes, &format};
}

OpDefinition& WithPackingAttributes(OpDefinition& op) {
  return op.Attribute("axis", -1)
      .Attribute("bits", AttributeKind::kInt)
      .Attribute("group_size", AttributeKind::kInt)
      .Attribute("radix", AttributeKind::kInt);
}

}  // namespace

void DefinePacking(OpRegistry& ops) {
  WithPackingAttributes(ops.Define("Pack", 29))
      .Input("X", kCodes)
      .Output("Y", TypeSource{.attribute = "output_type"})
      .Attribute("output_type", 2)
      .Rewrite(AlongLastAxis)
      .Rule(InferPack);
  WithPackingAttributes(ops.Define("Unpack", 29))
      .Input("X", kWords)
      .Input("count", kReadsValues | DTypeSet{DType::kInt64})
      .Output("Y", DType::kUint8)
      .Rewrite(AlongLastAxis)
      .Rule(InferUnpack);
  ops.Define("DequantizePacked", 29)
      .Input("x", kCodes)
      .Output("y", TypeSource{.attribute = "output_dtype"})
      .Attribute("format", AttributeKind::kString, kRequired)
      .Attribute("output_dtype", 1)
      .Attribute("shape", AttributeKind::kInts, kRequired)
      .Rewrite(DecodeInFloat32)
      .Rule(InferDequantizePacked);
}

}  // namespace sluice
