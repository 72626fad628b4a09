// GroupQueryAttention and RotaryEmbedding, of which ONNX Runtime's language models are made.

#include <algorithm>

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"
#include "core/ops/standard/attend.h"
#include "core/tensor/storage.h"

namespace sluice::microsoft {
namespace {

// [batch or 1, length], counting up from a first position for each sequence, or from one for all.
Operand CountingFrom(Operand first, int64_t length) {
  CheckAllocation(length * 16);
  return Reshape(first, {first.size(), 1}) + List(first, Iota(length));
}

// Turns the first elements of each head of [batch, heads, length, size].
class Rotation {
 public:
  Rotation(Operand cos_cache, Operand sin_cache, Operand positions, bool interleaved)
      : interleaved_(interleaved) {
    cos_cache.RequireRank(2);
    sin_cache.RequireShape(cos_cache.shape());
    positions.RequireRank(2);
    cosines_ = Apply("Gather", {cos_cache, positions});
    sines_ = Apply("Gather", {sin_cache, positions});
  }

  Operand Of(Operand x) const {
    return Apply(
        "RotaryEmbedding", {x, Cast(cosines_, x.dtype()), Cast(sines_, x.dtype())},
        {{"interleaved", interleaved_ ? 1 : 0}, {"rotary_embedding_dim", 2 * cosines_.shape()[2]}});
  }

 private:
  bool interleaved_;
  Operand cosines_;
  Operand sines_;
};

Operand RotaryEmbedding(const TypedNode& node, Operand x, Operand position_ids, Operand cos_cache,
                        Operand sin_cache) {
  if (node.Flag("is_packed_batching")) Unsupported("RotaryEmbedding of a ragged batch");
  x.RequireRank(3, 4);
  cos_cache.RequireRank(2);
  int64_t count = node.Int("num_heads");
  if (count == 0) count = x.shape().back() / std::max<int64_t>(2 * cos_cache.shape()[1], 1);
  const Operand heads = x.rank() == 4 ? x : SplitHeads(x, count);
  const int64_t turned = node.Int("rotary_embedding_dim");
  const auto in_use = [&](Operand cache) {
    return turned > 0 ? Slice(cache, 1, 0, turned / 2) : cache;
  };
  const Operand positions = position_ids.rank() < 2 && position_ids.size() == 1
                                ? CountingFrom(position_ids, heads.shape()[2])
                                : position_ids;
  const Operand y =
      Rotation(in_use(cos_cache), in_use(sin_cache), positions, node.Flag("interleaved")).Of(heads);
  return x.rank() == 4 ? y : JoinHeads(y);
}

// The inputs of GroupQueryAttention that follow the lengths.
struct Extras {
  explicit Extras(const Operands& all)
      : cos_cache(all[0]),
        sin_cache(all[1]),
        position_ids(all[2]),
        attention_bias(all[3]),
        head_sink(all[4]),
        q_norm_weight(all[7]),
        k_norm_weight(all[8]) {
    if (all[5] || all[6]) Unsupported("a quantised cache");
    if (all[9]) Unsupported("GroupQueryAttention with query_seqlens");
  }

  Operand cos_cache;
  Operand sin_cache;
  Operand position_ids;
  Operand attention_bias;
  Operand head_sink;
  Operand q_norm_weight;
  Operand k_norm_weight;
};

// Without a key and a value, the query has all three side by side.
Attending HeadsOf(const TypedNode& node, Operand query, Operand key, Operand value) {
  const int64_t heads = node.Int("num_heads");
  const int64_t shared = node.Int("kv_num_heads");
  CheckShape({heads, shared});
  Require(!key == !value, "key and value must be given together");
  if (key) {
    key.RequireTypeOf(query);
    value.RequireTypeOf(query);
    value.RequireShape(key.shape());
    return {SplitHeads(query, heads), SplitHeads(key, shared), SplitHeads(value, shared)};
  }
  const Operand all = SplitHeads(query, heads + 2 * shared);
  return {Slice(all, 1, 0, heads), Slice(all, 1, heads, heads + shared),
          Slice(all, 1, heads + shared, heads + 2 * shared)};
}

Operand Normalized(const TypedNode& node, Operand x, Operand weight, std::string_view epsilon) {
  if (!weight) return x;
  return Apply("RMSNormalization", {x, weight},
               {{"epsilon", node.GetOr(epsilon, node.Float("qk_norm_epsilon"))}});
}

ops::KeyWindow WindowOf(const TypedNode& node) {
  const int64_t size = node.Int("local_window_size");
  Require(size == -1 || size > 0, "local_window_size is ", size, ": expected -1, or 1 or more");
  ops::KeyWindow window;
  if (size > 0) window.left = std::min(size - 1, window.left);
  if (node.Flag("causal")) window.right = 0;
  return window;
}

// A first prompt is as long as the total. Its sequences start at 0, and may end in padding.
Results GroupQueryAttention(const TypedNode& node, Operand query, Operand key, Operand value,
                            Operand past_key, Operand past_value, Operand last_positions,
                            Operand total_length, const Operands& rest) {
  if (node.Flag("sliding_window_cache")) Unsupported("a cache that slides with its window");
  Require(!past_key == !past_value, "past_key and past_value must be given together");
  const Extras extras(rest);
  Attending attending = HeadsOf(node, query, key, value);
  const int64_t batch = attending.queries.shape()[0];
  const int64_t length = attending.queries.shape()[2];
  const int64_t total = total_length.integer();
  Require(total >= length && total <= kMaxElements, "total_sequence_length is ", total,
          ": expected at least the ", length, " new tokens");
  attending.keys.RequireShape(
      {batch, node.Int("kv_num_heads"), length, attending.queries.shape()[3]});
  if (last_positions.size() != batch) last_positions.RequireShape({batch});
  const Operand ends = Cast(Reshape(last_positions, {batch}), DType::kInt64) + 1;
  const Operand starts =
      total == length ? ZerosOf(ends, {batch}) : ends + static_cast<double>(-length);

  attending.queries = Normalized(node, attending.queries, extras.q_norm_weight, "q_norm_epsilon");
  attending.keys = Normalized(node, attending.keys, extras.k_norm_weight, "k_norm_epsilon");
  if (node.Flag("do_rotary")) {
    Operand positions = extras.position_ids;
    if (positions && total == length)
      positions = CountingFrom(Slice(Reshape(positions, {positions.size()}), 0, 0, 1), length);
    const Rotation rotation(extras.cos_cache, extras.sin_cache,
                            positions ? positions : CountingFrom(starts, length),
                            node.Flag("rotary_interleaved"));
    attending.queries = rotation.Of(attending.queries);
    attending.keys = rotation.Of(attending.keys);
  }

  const auto updated = [&](Operand past, Operand fresh) {
    return Apply("UpdateCache", {fresh, past, starts, ends}, {{"longest", total}});
  };
  const Operand present_key = updated(past_key, attending.keys);
  const Operand present_value = updated(past_value, attending.values);
  const auto in_use = [&](Operand x, int64_t axis) {
    x.RequireRank(4);
    return Cast(x.shape()[axis] > total ? Slice(x, axis, 0, total) : x, Widened(query.dtype()));
  };
  attending.queries = Cast(attending.queries, Widened(query.dtype()));
  attending.keys = in_use(present_key, 2);
  attending.values = in_use(present_value, 2);
  if (extras.attention_bias) attending.mask = in_use(extras.attention_bias, 3);
  attending.first_position = starts;
  attending.key_counts = ends;
  if (extras.head_sink) {
    extras.head_sink.RequireShape({node.Int("num_heads")});
    attending.sinks = Cast(extras.head_sink, attending.queries.dtype());
  } else if (node.Int("smooth_softmax") == 1) {
    attending.sinks = Scalar(attending.queries, 0);
  }
  attending.window = WindowOf(node);
  if (node.Float("scale") != 0) attending.scale = node.Float("scale");
  attending.cap = node.Float("softcap");

  const auto as_given = [&](Operand x) { return Cast(x, query.dtype()); };
  if (!node.Wants("output_qk"))
    return {as_given(JoinHeads(Attend(attending))), present_key, present_value};
  const int64_t stage = node.Int("qk_output");
  Require(stage == 1 || stage == 2, "qk_output is ", stage, ": expected 1 or 2, for that output");
  const AttentionSteps steps = AttendInSteps(attending);
  return {as_given(JoinHeads(steps.result)), present_key, present_value,
          as_given(stage == 1 ? steps.masked : steps.weights)};
}

}  // namespace

void DefineGroupedAttention(OpRegistry& ops) {
  constexpr DTypeSet kPositions = {DType::kInt64};
  ops.Define("com.microsoft.RotaryEmbedding")
      .Input("input", kFloats)
      .Input("position_ids", kPositions)
      .Input("cos_cache")
      .Input("sin_cache")
      .Output("output")
      .Attribute("interleaved", 0)
      .Attribute("is_packed_batching", 0)
      .Attribute("num_heads", 0)
      .Attribute("rotary_embedding_dim", 0)
      .Attribute("scale", 1.0F)
      .Expand(RotaryEmbedding);
  ops.Define("com.microsoft.GroupQueryAttention")
      .Input("query", kFloats)
      .Input("key", kOptional)
      .Input("value", kOptional)
      .Input("past_key", kOptional | kCache)
      .Input("past_value", kOptional | kCache)
      .Input("seqlens_k", kIntegers)
      .Input("total_sequence_length", kReadsValues | kIntegers)
      .Input("cos_cache", kOptional)
      .Input("sin_cache", kOptional)
      .Input("position_ids", kOptional | kPositions)
      .Input("attention_bias", kOptional)
      .Input("head_sink", kOptional)
      .Input("k_scale", kOptional)
      .Input("v_scale", kOptional)
      .Input("q_norm_weight", kOptional)
      .Input("k_norm_weight", kOptional)
      .Input("query_seqlens", kOptional)
      .Output("output")
      .Output("present_key", kOptional)
      .Output("present_value", kOptional)
      .Output("output_qk", kOptional)
      .Extends("past_key", "present_key")
      .Extends("past_value", "present_value")
      .Attribute("causal", 1)
      .Attribute("do_rotary", 0)
      .Attribute("k_norm_epsilon", AttributeKind::kFloat)
      .Attribute("k_quant_type", "NONE")
      .Attribute("kv_cache_bit_width", AttributeKind::kInt)
      .Attribute("kv_num_heads", AttributeKind::kInt, kRequired)
      .Attribute("local_window_size", -1)
      .Attribute("num_heads", AttributeKind::kInt, kRequired)
      .Attribute("q_norm_epsilon", AttributeKind::kFloat)
      .Attribute("qk_norm_epsilon", 1e-6F)
      .Attribute("qk_output", 0)
      .Attribute("rotary_interleaved", 0)
      .Attribute("scale", 0.0F)
      .Attribute("sliding_window_cache", 0)
      .Attribute("smooth_softmax", -1)
      .Attribute("softcap", 0.0F)
      .Attribute("v_quant_type", "NONE")
      .Expand(GroupQueryAttention);
}

}  // namespace sluice::microsoft
