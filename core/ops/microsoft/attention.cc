// Attention, QAttention and MultiHeadAttention, as ONNX Runtime has them on a CPU.

#include <algorithm>

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"
#include "core/ops/standard/attend.h"
#include "core/ops/standard/quantization.h"

namespace sluice::microsoft {
namespace {

// Whether each query sees each key, as [batch, 1, 1 or queries, keys].
Operand VisibleKeys(Operand mask, const Attending& attending) {
  const int64_t batch = attending.queries.shape()[0];
  const int64_t keys = attending.keys.shape()[2];
  mask.RequireRank(1, 3);
  if (mask.rank() > 1) {
    const Shape& shape = mask.shape();
    mask.RequireBroadcastsTo(mask.rank() == 2 ? Shape{batch, keys}
                                              : Shape{batch, attending.queries.shape()[2], keys});
    const Operand visible = Apply("Greater", {mask, Scalar(mask, 0)});
    return Reshape(visible, {shape[0], 1, mask.rank() == 2 ? 1 : shape[1], shape.back()});
  }
  // Where each sequence ends, and then perhaps where each starts.
  if (mask.size() != 2 * batch && mask.size() != 3 * batch + 2) mask.RequireShape({batch});
  const auto bounds = [&](int64_t first) {
    return AlongAxis(Cast(Slice(mask, 0, first, first + batch), DType::kInt64), 0, 4);
  };
  const Operand key = Reshape(Positions(attending.keys, 2), {keys});
  const Operand before_end = Apply("Less", {key, bounds(0)});
  if (mask.size() != 2 * batch) return before_end;
  return Apply("And", {before_end, Apply("GreaterOrEqual", {key, bounds(batch)})});
}

// A mask adds a finite number to the scores, so a query that it hides all keys from sees them all.
Attending Completed(const TypedNode& node, Attending attending, Operand mask, Operand bias,
                    int64_t past) {
  attending.mask = bias;
  if (mask) {
    const Operand like = attending.queries;
    const Operand hiding = Where(VisibleKeys(mask, attending), Scalar(like, 0),
                                 Scalar(like, node.Float("mask_filter_value")));
    attending.mask = bias ? bias + hiding : hiding;
  }
  if (node.Flag("unidirectional")) {
    attending.window.right = 0;
    attending.first_position = node.Constant(Tensor::Scalar(past));
  }
  if (node.Float("scale") != 0) attending.scale = node.Float("scale");
  return attending;
}

// From [parts, ...] to each part.
Operand Part(Operand stacked, int64_t index) {
  const Shape& shape = stacked.shape();
  return Reshape(Slice(stacked, 0, index, index + 1), {shape.begin() + 1, shape.end()});
}

void CheckProjection(Operand x, Operand weights, Operand bias) {
  x.RequireRank(3);
  weights.RequireRank(2);
  if (bias) bias.RequireShape({weights.shape()[1]});
}

// `all` has the queries, keys and values side by side, as `weights` made them.
Results AttendToProjection(const TypedNode& node, Operand all, Operand weights, Operand mask,
                           Operand past, Operand attention_bias) {
  if (node.Flag("do_rotary")) Unsupported("Attention with do_rotary");
  if (node.Flag("past_present_share_buffer")) Unsupported("Attention with a shared buffer");
  const int64_t width = weights.shape()[1];
  const Ints sizes = node.GetOr("qkv_hidden_sizes", Ints(3, width / 3));
  const auto fits = [&](int64_t size) { return size >= 0 && size <= width; };
  Require(sizes.size() == 3 && std::ranges::all_of(sizes, fits) &&
              sizes[0] + sizes[1] + sizes[2] == width,
          "the weights ", Dims{weights.shape()}, " do not divide into the sizes ", Dims{sizes});
  const auto heads = [&](int64_t first, int64_t size) {
    return SplitHeads(Slice(all, 2, first, first + size), node.Int("num_heads"));
  };
  Attending attending = {heads(0, sizes[0]), heads(sizes[0], sizes[1]),
                         heads(width - sizes[2], sizes[2])};

  Operand present;
  if (past || node.Wants("present")) {
    Shape shape = attending.keys.shape();
    attending.values.RequireShape(shape);
    shape.insert(shape.begin(), 1);
    present = AppendToCache(
        past, Concat({Reshape(attending.keys, shape), Reshape(attending.values, shape)}, 0));
    attending.keys = Part(present, 0);
    attending.values = Part(present, 1);
  }
  const int64_t earlier = past ? past.shape()[3] : 0;
  return {JoinHeads(Attend(Completed(node, attending, mask, attention_bias, earlier))), present};
}

Results Attention(const TypedNode& node, Operand x, Operand weights, Operand bias, Operand mask,
                  Operand past, Operand attention_bias, Operand /*past_sequence_length*/) {
  CheckProjection(x, weights, bias);
  const Operand all = bias ? MatMul(x, weights) + bias : MatMul(x, weights);
  return AttendToProjection(node, all, weights, mask, past, attention_bias);
}

Results QAttention(const TypedNode& node, Operand x, Operand weights, Operand bias, Operand x_scale,
                   Operand weight_scale, Operand mask, Operand x_zero, Operand weight_zero,
                   Operand past) {
  CheckProjection(x, weights, bias);
  for (const Operand one : {x_scale, x_zero}) {
    if (one) one.RequireBroadcastsTo({1});
  }
  for (const Operand by_column : {weight_scale, weight_zero}) {
    if (by_column) by_column.RequireBroadcastsTo(bias.shape());
  }
  const Operand all =
      Apply("ScaledMatMul", {x, x_scale, x_zero, weights, weight_scale, weight_zero, bias});
  return AttendToProjection(node, all, weights, mask, past, {});
}

// From [batch, length, heads, parts, size] to each part, as [batch, length, heads * size].
Operands Unpacked(Operand packed, int64_t heads, int64_t parts) {
  const Shape& shape = packed.shape();
  packed.RequireShape({shape[0], shape[1], heads, parts, shape[4]});
  Operands all;
  for (int64_t part = 0; part < parts; ++part)
    all.push_back(
        Reshape(Slice(packed, 3, part, part + 1), {shape[0], shape[1], heads * shape[4]}));
  return all;
}

// Keys and values that are in heads already have had their bias.
Attending HeadsOf(int64_t heads, Operand query, Operand key, Operand value, Operand bias) {
  Operands parts = {query, key, value};
  if (query.rank() == 5) {
    parts = Unpacked(query, heads, 3);
  } else if (key && key.rank() == 5) {
    std::ranges::copy(Unpacked(key, heads, 2), parts.begin() + 1);
  }
  Require(parts[1] && parts[2], "the inputs key and value are missing");
  int64_t first = 0;
  for (Operand& part : parts) {
    part.RequireTypeOf(query);
    part.RequireRank(3, &part == parts.data() ? 3 : 4);
    if (part.rank() == 4) {
      first += part.shape()[1] * part.shape()[3];
      continue;
    }
    const int64_t end = first + part.shape()[2];
    if (bias && end <= bias.size()) part = part + Slice(bias, 0, first, end);
    part = SplitHeads(part, heads);
    first = end;
  }
  if (bias) bias.RequireShape({first});
  return {parts[0], parts[1], parts[2]};
}

Results MultiHeadAttention(const TypedNode& node, Operand query, Operand key, Operand value,
                           Operand bias, Operand mask, Operand attention_bias, Operand past_key,
                           Operand past_value, Operand past_sequence_length,
                           Operand cache_indirection) {
  if (past_sequence_length || cache_indirection)
    Unsupported("MultiHeadAttention with a shared buffer");
  Require(!past_key == !past_value, "past_key and past_value must be given together");
  Attending attending = HeadsOf(node.Int("num_heads"), query, key, value, bias);
  attending.keys = AppendToCache(past_key, attending.keys);
  attending.values = AppendToCache(past_value, attending.values);
  attending = Completed(node, attending, mask, attention_bias, past_key ? past_key.shape()[2] : 0);
  if (!node.Wants("qk")) return {JoinHeads(Attend(attending)), attending.keys, attending.values};
  const AttentionSteps steps = AttendInSteps(attending);
  return {JoinHeads(steps.result), attending.keys, attending.values, steps.masked};
}

OpDefinition& WithAttentionAttributes(OpDefinition& definition) {
  return definition.Attribute("mask_filter_value", -10000.0F)
      .Attribute("num_heads", AttributeKind::kInt, kRequired)
      .Attribute("scale", 0.0F)
      .Attribute("unidirectional", 0);
}

}  // namespace

void DefineAttention(OpRegistry& ops) {
  constexpr DTypeSet kReal = {DType::kFloat32};
  WithAttentionAttributes(ops.Define("com.microsoft.Attention"))
      .Input("input", kFloats)
      .Input("weights")
      .Input("bias", kOptional)
      .Input("mask_index", kOptional | kIntegers)
      .Input("past", kOptional | kCache)
      .Input("attention_bias", kOptional)
      .Input("past_sequence_length", kOptional)
      .Output("output")
      .Output("present", kOptional)
      .Extends("past", "present")
      .Attribute("do_rotary", 0)
      .Attribute("past_present_share_buffer", 0)
      .Attribute("qkv_hidden_sizes", AttributeKind::kInts)
      .Attribute("rotary_embedding_dim", 0)
      .Expand(Attention)
      .InFloat32()
      .ComputedBy("MatMul");
  WithAttentionAttributes(ops.Define("com.microsoft.QAttention"))
      .Input("input", kBytes)
      .Input("weight", kBytes)
      .Input("bias", kReal)
      .Input("input_scale", kReal)
      .Input("weight_scale", kReal)
      .Input("mask_index", kOptional | kIntegers)
      .Input("input_zero_point", kOptional)
      .Input("weight_zero_point", kOptional)
      .Input("past", kOptional | kCache | kReal)
      .Output("output", DType::kFloat32)
      .Output("present", DType::kFloat32, kOptional)
      .Extends("past", "present")
      .Attribute("do_rotary", 0)
      .Attribute("past_present_share_buffer", 0)
      .Expand(QAttention)
      .ComputedBy("QLinearMatMul");
  WithAttentionAttributes(ops.Define("com.microsoft.MultiHeadAttention"))
      .Input("query", kFloats)
      .Input("key", kOptional)
      .Input("value", kOptional)
      .Input("bias", kOptional)
      .Input("key_padding_mask", kOptional | kIntegers)
      .Input("attention_bias", kOptional)
      .Input("past_key", kOptional | kCache)
      .Input("past_value", kOptional | kCache)
      .Input("past_sequence_length", kOptional)
      .Input("cache_indirection", kOptional)
      .Output("output")
      .Output("present_key", kOptional)
      .Output("present_value", kOptional)
      .Output("qk", kOptional)
      .Extends("past_key", "present_key")
      .Extends("past_value", "present_value")
      .Expand(MultiHeadAttention)
      .InFloat32();
}

}  // namespace sluice::microsoft
