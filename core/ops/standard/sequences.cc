// Sequences and optionals.

#include "core/ops/standard/sequences.h"

#include <numeric>

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr DTypeSet kPositions = {DType::kInt32, DType::kInt64};
constexpr DTypeSet kItems = kTensorTypes | kMaps;
constexpr int64_t kBytesPerPart = 256;

std::span<const Tensor> ItemsOf(Operand sequence) { return sequence.values().items(); }

// Counts a negative position from the end.
int64_t PlaceAmong(int64_t length, int64_t position, int64_t last) {
  Require(position >= -length && position <= last, "the position ", position,
          " is outside a sequence of ", length);
  return position < 0 ? position + length : position;
}

int64_t PlaceOfItem(int64_t length, int64_t position) {
  return PlaceAmong(length, position, length - 1);
}

ops::Splice InferEmpty(const TypedNode& /*node*/) { return {}; }

ops::Splice InferConstruct(const TypedNode& /*node*/, const Operands& items) {
  return {.inserted = items};
}

ops::Splice InferInsert(const TypedNode& /*node*/, Operand sequence, Operand item,
                        Operand position) {
  const std::span<const Tensor> items = ItemsOf(sequence);
  const int64_t length = std::ssize(items);
  const int64_t place = position ? PlaceAmong(length, position.integer(), length) : length;
  return {items.first(place), {item}, items.subspan(place)};
}

ops::Splice InferErase(const TypedNode& /*node*/, Operand sequence, Operand position) {
  const std::span<const Tensor> items = ItemsOf(sequence);
  const int64_t place = PlaceOfItem(std::ssize(items), position ? position.integer() : -1);
  return {.before = items.first(place), .after = items.subspan(place + 1)};
}

ops::Lookup InferAt(const TypedNode& /*node*/, Operand sequence, Operand position) {
  const std::span<const Tensor> items = ItemsOf(sequence);
  return {items[PlaceOfItem(std::ssize(items), position.integer())]};
}

ops::Lookup InferLength(const TypedNode& /*node*/, Operand sequence) {
  return {Tensor::Scalar<int64_t>(std::ssize(ItemsOf(sequence)))};
}

Ints PartSizes(int64_t total, Operand split) {
  if (split && split.rank() > 0) {
    split.RequireRank(1);
    const Ints sizes = split.ints();
    int64_t left = total;
    for (const int64_t size : sizes) left = size < 0 || size > left ? -1 : left - size;
    Require(left == 0, "split is ", Dims{sizes}, ": expected sizes that add up to ", total);
    return sizes;
  }
  const int64_t size = split ? split.integer() : 1;
  Require(size > 0, "split is ", size, ": expected a positive size");
  CheckAllocation(total / size * kBytesPerPart);
  Ints sizes(total / size, size);
  if (total % size != 0) sizes.push_back(total % size);
  return sizes;
}

ops::SplitToSequence InferSplit(const TypedNode& node, Operand data, Operand split) {
  const int64_t axis = node.Axis(data);
  return {.data = data,
          .axis = axis,
          .sizes = PartSizes(data.shape()[axis], split),
          .keeps_axis = split || node.Flag("keepdims")};
}

Operand PartOfSplit(const TypedNode& node, Operand data, Operand position, Operand split) {
  const ops::SplitToSequence parts = InferSplit(node, data, split);
  const int64_t place = PlaceOfItem(std::ssize(parts.sizes), position.integer());
  const int64_t start = std::reduce(parts.sizes.begin(), parts.sizes.begin() + place);
  const Operand part = Slice(data, parts.axis, start, start + parts.sizes[place]);
  return parts.keeps_axis ? part : Apply("Squeeze", {part, List(data, {parts.axis})});
}

ops::ConcatFromSequence InferConcat(const TypedNode& node, Operand sequence) {
  const std::span<const Tensor> items = ItemsOf(sequence);
  Require(!items.empty(), "the sequence is empty, so the result has no shape");
  Require(kTensorTypes.contains(items[0].dtype()), "it is a sequence of maps: expected tensors");
  const bool new_axis = node.Flag("new_axis");
  Shape shape = items[0].shape();
  const int64_t axis = NormalizeAxis(node.Int("axis"), std::ssize(shape) + (new_axis ? 1 : 0));
  int64_t total = 0;
  for (const Tensor& item : items) {
    if (!new_axis && item.rank() == std::ssize(shape)) shape[axis] = item.shape()[axis];
    Require(item.shape() == shape, "items of the shapes ", Dims{items[0].shape()}, " and ",
            Dims{item.shape()}, " cannot be joined along axis ", axis);
    total += new_axis ? 1 : shape[axis];
    Require(total <= kMaxElements, "the result is too large");
  }
  if (new_axis) shape.insert(shape.begin() + axis, 0);
  shape[axis] = total;
  return {.items = items, .shape = std::move(shape), .axis = axis, .new_axis = new_axis};
}

ops::SequenceMap InferMap(const TypedNode& node, const Operands& inputs) {
  const int64_t length = std::ssize(ItemsOf(inputs[0]));
  for (const Operand input : inputs) {
    Require(input.dtype() != DType::kSequence || std::ssize(ItemsOf(input)) == length,
            "its sequences have the lengths ", length, " and ", ItemsOf(input).size(),
            ": expected one length");
  }
  return {.body = node.Body("body"), .inputs = inputs, .length = length};
}

bool HoldsValue(Operand optional) { return optional && optional.dtype() != DType::kNone; }

Operand Optional(const TypedNode& node, Operand value) {
  return value ? value : node.Constant(Tensor::None());
}

Operand HasElement(const TypedNode& node, Operand optional) {
  return node.Constant(Tensor::Scalar(HoldsValue(optional)));
}

Operand GetElement(const TypedNode& /*node*/, Operand optional) {
  Require(HoldsValue(optional), "the optional is empty");
  return optional;
}

OpDefinition& Splitting(OpDefinition& op) {
  return op.Input("split", kOptional | kReadsValues | kPositions)
      .Attribute("axis", 0)
      .Attribute("keepdims", 1);
}

void DefineEdits(OpRegistry& ops) {
  // Its items tell a sequence's type, so an empty one has none.
  ops.Define("SequenceEmpty", 11)
      .Output("output", DType::kSequence)
      .Attribute("dtype", AttributeKind::kInt)
      .Rule(InferEmpty)
      .SizedByData();
  ops.Define("SequenceConstruct", 11)
      .Input("inputs", kVariadic | kItems)
      .Output("output_sequence", DType::kSequence)
      .Rule(InferConstruct)
      .SizedByData();
  ops.Define("SequenceInsert", 11)
      .Input("input_sequence", kSequences)
      .Input("tensor", kItems)
      .Input("position", kOptional | kPositions)
      .Output("output_sequence")
      .Rule(InferInsert)
      .SizedByData();
  ops.Define("SequenceErase", 11)
      .Input("input_sequence", kSequences)
      .Input("position", kOptional | kPositions)
      .Output("output_sequence")
      .Rule(InferErase)
      .SizedByData();
}

void DefineOptionals(OpRegistry& ops) {
  ops.Define("Optional", 15)
      .Input("input", kOptional | kAnyValue)
      .Output("output")
      .Expand(Optional);
  ops.Define("OptionalHasElement", 15)
      .Input("input", kOptional | kTypeOnly | kAnyValue)
      .Output("output", DType::kBool)
      .Expand(HasElement);
  ops.Define("OptionalGetElement", 15)
      .Input("input", kAnyValue)
      .Output("output")
      .Expand(GetElement);
}

}  // namespace

void DefineSequences(OpRegistry& ops) {
  constexpr TypeSource kItemType = {.unknown = true};
  DefineEdits(ops);
  DefineOptionals(ops);
  ops.Define("SequenceAt", 11)
      .Input("input_sequence", kSequences)
      .Input("position", kPositions)
      .Output("tensor", kItemType)
      .Rule(InferAt)
      .SizedByData();
  ops.Define("SequenceLength", 11)
      .Input("input_sequence", kSequences)
      .Output("length", DType::kInt64)
      .Rule(InferLength)
      .SizedByData();
  Splitting(ops.Define("SplitToSequence", 11).Input("input", kTensorTypes))
      .Output("output_sequence", DType::kSequence)
      .Rule(InferSplit)
      .SizedByData();
  Splitting(ops.DefinePrivate("PartOfSplit")
                .Input("input", kTensorTypes)
                .Input("position", kReadsValues | kPositions))
      .Output("tensor")
      .Expand(PartOfSplit);
  ops.Define("ConcatFromSequence", 11)
      .Input("input_sequence", kSequences)
      .Output("concat_result", kItemType)
      .Attribute("axis", AttributeKind::kInt, kRequired)
      .Attribute("new_axis", 0)
      .Rule(InferConcat)
      .SizedByData();
  ops.Define("SequenceMap", 17)
      .Input("input_sequence", kSequences)
      .Input("additional_inputs", kOptional | kVariadic | kAnyValue)
      .Output("out_sequence", kVariadic)
      .Attribute("body", AttributeKind::kGraph, kRequired)
      .Rule(InferMap)
      .SizedByData();
}

}  // namespace sluice
