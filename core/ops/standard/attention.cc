// Attention and the rotation of its queries and keys.

#include <algorithm>
#include <cmath>

#include "core/ops/compose.h"
#include "core/ops/standard/attend.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/heads.h"

namespace sluice {
namespace {

ops::KeyWindow WindowOf(const TypedNode& node) {
  const auto bound = [&](std::string_view attribute) {
    const auto size = node.GetOr<int64_t>(attribute, -1);
    Require(size >= -1, "the attribute '", attribute, "' is ", size, ": expected -1 or more");
    return size == -1 ? ops::KeyWindow::kUnbounded : std::min(size, ops::KeyWindow::kUnbounded);
  };
  const ops::KeyWindow window = {bound("left_window_size"), bound("right_window_size")};
  return {window.left, node.Flag("is_causal") ? 0 : window.right};
}

// A mask that is too short hides the remaining keys. Opset 23 knows only broadcasting.
Operand ForAllKeys(const TypedNode& node, Operand mask, Operand keys) {
  mask.RequireRank(0, 4);
  if (mask.rank() == 0 || (mask.shape().back() == 1 && node.opset() < 24)) return mask;
  Shape missing = mask.shape();
  missing.back() = keys.shape()[2] - missing.back();
  if (missing.back() <= 0) return mask;
  const bool is_flags = mask.dtype() == DType::kBool;
  if (!is_flags) mask = Cast(mask, keys.dtype());
  return Concat({mask, Expand(Scalar(mask, is_flags ? 0 : -HUGE_VAL), missing)}, mask.rank() - 1);
}

Results Attention(const TypedNode& node, Operand q, Operand k, Operand v, Operand mask,
                  Operand past_key, Operand past_value, Operand lengths) {
  q.RequireRank(3, 4);
  k.RequireRank(q.rank());
  v.RequireRank(q.rank());
  k.RequireTypeOf(q);
  Require(!past_key == !past_value, "past_key and past_value must be given together");
  Require(!past_key || !lengths, "nonpad_kv_seqlen cannot be given with past_key");
  const auto in_heads = [&](Operand x, std::string_view attribute) {
    return x.rank() == 4 ? x : SplitHeads(x, node.Int(attribute));
  };

  Attending attending = {
      .queries = in_heads(q, "q_num_heads"),
      .keys = AppendToCache(past_key, in_heads(k, "kv_num_heads")),
      .values = AppendToCache(past_value, in_heads(v, "kv_num_heads")),
      .window = WindowOf(node),
      .cap = node.Float("softcap"),
      .weighs_in_float64 = node.Type("softmax_precision", q.dtype()) == DType::kFloat64};
  if (node.Has("scale")) attending.scale = node.Float("scale");
  if (mask) attending.mask = ForAllKeys(node, mask, attending.keys);
  if (past_key) attending.first_position = node.Constant(Tensor::Scalar(past_key.shape()[2]));
  if (lengths) {  // A static cache holds so many keys and then padding. The queries are the last.
    lengths.RequireType({DType::kInt64});
    lengths.RequireShape({q.shape()[0]});
    attending.key_counts = lengths;
    attending.first_position = lengths + static_cast<double>(-attending.queries.shape()[2]);
  }

  const auto as_given = [&](Operand y) { return q.rank() == 3 ? JoinHeads(y) : y; };
  if (!node.Wants("qk_matmul_output"))
    return {as_given(Attend(attending)), attending.keys, attending.values};
  const AttentionSteps steps = AttendInSteps(attending);
  const Operands stages = {steps.scaled, steps.capped, steps.masked, steps.weights};
  const int64_t stage = node.Int("qk_matmul_output_mode");
  Require(stage >= 0 && stage < std::ssize(stages), "the attribute 'qk_matmul_output_mode' is ",
          stage, ": expected 0 to 3");
  return {as_given(steps.result), attending.keys, attending.values, stages[stage]};
}

// Turns pairs of elements of the last axis: neighbours, or else one from each half.
Operand Rotate(Operand x, Operand cosines, Operand sines, bool interleaved) {
  const Shape& shape = x.shape();
  const int64_t size = shape[3];
  const Operand a = interleaved ? Slice(x, 3, 0, size, 2) : Slice(x, 3, 0, size / 2);
  const Operand b = interleaved ? Slice(x, 3, 1, size, 2) : Slice(x, 3, size / 2, size);
  const Operand first = cosines * a - sines * b;
  const Operand second = sines * a + cosines * b;
  if (!interleaved) return Concat({first, second}, 3);
  const Shape column = {shape[0], shape[1], shape[2], size / 2, 1};
  return Reshape(Concat({Reshape(first, column), Reshape(second, column)}, 4), shape);
}

Operand RotaryEmbedding(const TypedNode& node, Operand x, Operand cos_cache, Operand sin_cache,
                        Operand position_ids) {
  x.RequireRank(3, 4);
  const bool packed = x.rank() == 3;
  const int64_t batch = x.shape()[0];
  const int64_t length = x.shape()[packed ? 1 : 2];
  const int64_t size = packed ? HeadSize(x, node.Int("num_heads")) : x.shape()[3];
  const Operand heads = packed ? Reshape(x, {batch, length, node.Int("num_heads"), size}) : x;
  const int64_t asked = node.Int("rotary_embedding_dim");
  const int64_t turned = asked == 0 ? size : asked;
  Require(turned >= 0 && turned <= size && turned % 2 == 0, "it cannot rotate ", turned,
          " elements of a head of ", size, " in pairs");

  const auto for_each_token = [&](Operand cache) {
    if (position_ids) {
      position_ids.RequireRank(2);
      position_ids.RequireBroadcastsTo({batch, length});
      cache.RequireRank(2);
      cache.RequireShape({cache.shape()[0], turned / 2});
      cache = Apply("Gather", {cache, position_ids});
    } else {
      cache.RequireRank(3);
      cache.RequireBroadcastsTo({batch, length, turned / 2});
    }
    Shape shape = cache.shape();
    shape.insert(shape.begin() + (packed ? 2 : 1), 1);  // All heads turn alike.
    return Reshape(cache, shape);
  };
  const Operand cosines = for_each_token(cos_cache);
  const Operand sines = for_each_token(sin_cache);
  Operands parts = {Rotate(Slice(heads, 3, 0, turned), cosines, sines, node.Flag("interleaved"))};
  if (turned < size) parts.push_back(Slice(heads, 3, turned, size));
  return Reshape(Concat(parts, 3), x.shape());
}

}  // namespace

void DefineAttention(OpRegistry& ops) {
  ops.Define("Attention", 23)
      .Input("Q", kFloats)
      .Input("K")
      .Input("V", kFloats)
      .Input("attn_mask", kOptional)
      .Input("past_key", kOptional | kCache)
      .Input("past_value", kOptional | kCache)
      .Input("nonpad_kv_seqlen", kOptional | Since(24))
      .Output("Y")
      .Output("present_key", kOptional)
      .Output("present_value", TypeSource{.input = "V"}, kOptional)
      .Output("qk_matmul_output", kOptional)
      .Extends("past_key", "present_key")
      .Extends("past_value", "present_value")
      .Attribute("is_causal", 0)
      .Attribute("kv_num_heads", AttributeKind::kInt)
      .Attribute("left_window_size", -1, Since(25))
      .Attribute("q_num_heads", AttributeKind::kInt)
      .Attribute("qk_matmul_output_mode", 0)
      .Attribute("right_window_size", -1, Since(25))
      .Attribute("scale", AttributeKind::kFloat)
      .Attribute("softcap", 0.0F)
      .Attribute("softmax_precision", AttributeKind::kInt)
      .Expand(Attention)
      .InFloat32()
      .ComputedBy("MatMul");
  ops.Define("RotaryEmbedding", 23)
      .Input("X", kFloats)
      .Input("cos_cache")
      .Input("sin_cache")
      .Input("position_ids", kOptional)
      .Output("Y")
      .Attribute("interleaved", 0)
      .Attribute("num_heads", AttributeKind::kInt)
      .Attribute("rotary_embedding_dim", 0)
      .Expand(RotaryEmbedding)
      .InFloat32();
}

}  // namespace sluice
