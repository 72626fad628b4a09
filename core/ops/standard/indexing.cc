// Ops that read or write by index.

#include "core/ops/standard/indexing.h"

#include <algorithm>

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// Leaves the kernels with one type of index.
Results WidenIndices(const TypedNode& node, Operand data, Operand indices, Operands others) {
  if (indices.dtype() == DType::kInt64) return {};
  others.insert(others.begin(), {data, Cast(indices, DType::kInt64)});
  return Apply(node.op(), others, node.attributes());
}

Shape GatheredShape(Operand data, Operand indices, int64_t axis) {
  Shape shape = data.shape();
  shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());
  return shape;
}

// One known index is a view.
Results SimplifyGather(const TypedNode& node, Operand data, Operand indices) {
  if (!indices.is_constant() || indices.rank() != 0) return WidenIndices(node, data, indices, {});
  const int64_t axis = node.Axis(data);
  const int64_t index = ops::CheckedIndex(indices.integer(), data.shape()[axis]);
  // Exporters pick each size out of a shape this way, so every new plan meets many of these.
  if (data.is_constant() && data.rank() == 1) {
    const Tensor& list = data.values();
    return node.Constant(ViewOf(list, {Contiguous(list.dtype(), {}), index * list.strides()[0]}));
  }
  return Reshape(Slice(data, axis, index, index + 1), GatheredShape(data, indices, axis));
}

ops::Gather InferGather(const TypedNode& node, Operand data, Operand indices) {
  const int64_t axis = node.Axis(data);
  return {{{data.dtype(), GatheredShape(data, indices, axis)}}, data, indices, axis};
}

void RequireElementIndices(Operand data, Operand indices, int64_t axis) {
  indices.RequireRank(data.rank());
  for (int64_t other = 0; other < data.rank(); ++other) {
    Require(other == axis || indices.shape()[other] <= data.shape()[other], "the indices ",
            Dims{indices.shape()}, " reach beyond the data ", Dims{data.shape()});
  }
}

ops::GatherElements InferGatherElements(const TypedNode& node, Operand data, Operand indices) {
  const int64_t axis = node.Axis(data);
  RequireElementIndices(data, indices, axis);
  return {{{data.dtype(), indices.shape()}}, data, indices, axis};
}

// The shape of all the slices that the rows of `indices` name.
Shape ShapeOfSlices(Operand data, Operand indices, int64_t batch_axes) {
  indices.RequireRank(1, kMaxRank);
  Shape shape = indices.shape();
  const int64_t indexed_axes = shape.back();
  shape.pop_back();
  Require(batch_axes >= 0 && batch_axes < indices.rank() &&
              indexed_axes <= data.rank() - batch_axes &&
              std::equal(shape.begin(), shape.begin() + batch_axes, data.shape().begin()),
          "the indices ", Dims{indices.shape()}, " do not suit the data ", Dims{data.shape()});
  shape.insert(shape.end(), data.shape().begin() + batch_axes + indexed_axes, data.shape().end());
  return shape;
}

ops::GatherNd InferGatherNd(const TypedNode& node, Operand data, Operand indices) {
  const auto batch_axes = node.GetOr<int64_t>("batch_dims", 0);
  return {{{data.dtype(), ShapeOfSlices(data, indices, batch_axes)}}, data, indices, batch_axes};
}

ops::ScatterReduction ReductionOf(const TypedNode& node, Operand data) {
  const auto reduction = static_cast<ops::ScatterReduction>(
      node.Choice("reduction", {"none", "add", "mul", "max", "min", "mean"}));
  if (reduction == ops::ScatterReduction::kMean) data.RequireType(kNumbers);
  return reduction;
}

ops::ScatterElements InferScatterElements(const TypedNode& node, Operand data, Operand indices,
                                          Operand updates) {
  const int64_t axis = node.Axis(data);
  RequireElementIndices(data, indices, axis);
  updates.RequireShape(indices.shape());
  updates.RequireTypeOf(data);
  return {{data.type()}, data, indices, updates, axis, ReductionOf(node, data)};
}

ops::ScatterNd InferScatterNd(const TypedNode& node, Operand data, Operand indices,
                              Operand updates) {
  updates.RequireShape(ShapeOfSlices(data, indices, 0));
  updates.RequireTypeOf(data);
  return {{data.type()}, data, indices, updates, ReductionOf(node, data)};
}

Operand ReverseSequence(const TypedNode& node, Operand x, Operand sequence_lens) {
  x.RequireRank(2, kMaxRank);
  const int64_t time = node.Int("time_axis");
  const int64_t batch = node.Int("batch_axis");
  Require((time == 0 && batch == 1) || (time == 1 && batch == 0),
          "time_axis and batch_axis must be 0 and 1");
  sequence_lens.RequireShape({x.shape()[batch]});
  const Operand steps = Positions(x, time);
  const Operand lengths = AlongAxis(Cast(sequence_lens, DType::kInt64), batch, x.rank());
  const Operand sources = Where(Apply("Less", {steps, lengths}), lengths + -1 - steps, steps);
  return Apply("GatherElements", {x, Expand(sources, x.shape())}, {{"axis", time}});
}

// Writes new entries into a key-value cache.
Operand TensorScatter(const TypedNode& node, Operand cache, Operand update, Operand write_indices) {
  const int64_t axis = node.Axis(cache);
  const int64_t capacity = cache.shape()[axis];
  update.RequireRank(cache.rank());
  Require(update.shape()[axis] <= capacity, "the update ", Dims{update.shape()},
          " is longer than the cache ", Dims{cache.shape()});
  Operand places = Positions(update, axis);
  if (write_indices) places = places + AlongAxis(write_indices, 0, cache.rank());
  if (node.Choice("mode", {"linear", "circular"}) == 1)
    places = Apply("Mod", {places, Scalar(places, static_cast<double>(capacity))});
  return Apply("ScatterElements", {cache, Expand(places, update.shape()), update},
               {{"axis", axis}});
}

OpDefinition& Indexed(OpDefinition& op) {
  return op.Input("data", kTensorTypes)
      .Input("indices", DTypeSet{DType::kInt32, DType::kInt64})
      .Output("output");
}

}  // namespace

void DefineIndexing(OpRegistry& ops) {
  Indexed(ops.Define("Gather")).Attribute("axis", 0).Rewrite(SimplifyGather).Rule(InferGather);
  Indexed(ops.Define("GatherElements", 11))
      .Attribute("axis", 0)
      .Rewrite(WidenIndices)
      .Rule(InferGatherElements);
  Indexed(ops.Define("GatherND", 11))
      .Attribute("batch_dims", 0, Since(12))
      .Rewrite(WidenIndices)
      .Rule(InferGatherNd);
  Indexed(ops.Define("Scatter", 9))
      .Input("updates", kTensorTypes)
      .Attribute("axis", 0)
      .Rewrite(WidenIndices)
      .Rule(InferScatterElements);
  Indexed(ops.Define("ScatterElements", 11))
      .Input("updates", kTensorTypes)
      .Attribute("axis", 0)
      .Attribute("reduction", "none", Since(16))
      .Rewrite(WidenIndices)
      .Rule(InferScatterElements);
  Indexed(ops.Define("ScatterND", 11))
      .Input("updates", kTensorTypes)
      .Attribute("reduction", "none", Since(16))
      .Rewrite(WidenIndices)
      .Rule(InferScatterNd);
  ops.Define("ReverseSequence", 10)
      .Input("input", kTensorTypes)
      .Input("sequence_lens")
      .Output("Y")
      .Attribute("batch_axis", 1)
      .Attribute("time_axis", 0)
      .Expand(ReverseSequence);
  ops.Define("TensorScatter", 24)
      .Input("past_cache", kTensorTypes)
      .Input("update", kTensorTypes)
      .Input("write_indices", kOptional)
      .Output("present_cache")
      .Attribute("axis", -2)
      .Attribute("mode", "linear")
      .Expand(TensorScatter);
}

}  // namespace sluice
