// Attention and the rotation of its queries and keys.
//
// Attention becomes MatMul, a formula, Softmax, a formula and MatMul, which the planner fuses. Its
// matrices are [batch, key heads, group, rows, columns], so that the queries of a group share their
// keys and values by broadcasting.

#include <algorithm>
#include <cmath>

#include "core/elementwise/copy.h"
#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/heads.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr double kHidden = -HUGE_VAL;  // Added to a score, it takes away the key's weight.

// To [batch, heads, length, size], unless it is so already.
Operand SplitHeads(const TypedNode& node, Operand x, std::string_view heads_attribute) {
  if (x.rank() == 4) return x;
  const int64_t heads = node.Int(heads_attribute);
  const int64_t size = HeadSize(x, heads);
  return Transpose(Reshape(x, {x.shape()[0], x.shape()[1], heads, size}), {0, 2, 1, 3});
}

Operand JoinHeads(Operand x) {
  const Shape& shape = x.shape();
  return Reshape(Transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

Operand AppendToCache(Operand past, Operand fresh) {
  if (!past) return fresh;
  past.RequireRank(4);
  past.RequireShape({fresh.shape()[0], fresh.shape()[1], past.shape()[2], fresh.shape()[3]});
  return Concat({past, fresh}, 2);
}

struct Sizes {
  // From [batch, heads, rows, columns], with all query heads or with one for all, and back.
  Operand Grouped(Operand x) const {
    const Shape& shape = x.shape();
    const bool shared = shape[1] == 1;
    return Reshape(x, {shape[0], shared ? 1 : key_heads, shared ? 1 : group, shape[2], shape[3]});
  }
  Operand Ungrouped(Operand x) const {
    return Reshape(x, {batch, key_heads * group, queries, x.shape().back()});
  }

  int64_t batch;
  int64_t key_heads;
  int64_t group;
  int64_t queries;
  int64_t keys;
  int64_t past;  // How many of the keys were in the cache.
};

// How many keys a query sees on either side of its own position.
struct KeyWindow {
  static constexpr int64_t kUnbounded = 2 * kMaxElements;

  static int64_t Bound(const TypedNode& node, std::string_view attribute) {
    const auto size = node.GetOr<int64_t>(attribute, -1);
    Require(size >= -1, "the attribute '", attribute, "' is ", size, ": expected -1 or more");
    return size == -1 ? kUnbounded : std::min(size, kUnbounded);
  }

  explicit KeyWindow(const TypedNode& node)
      : left(Bound(node, "left_window_size")), right(Bound(node, "right_window_size")) {
    if (node.Flag("is_causal")) right = 0;
  }

  int64_t left;
  int64_t right;
};

Operand BiasOf(Operand visible, Operand scores) {
  return Where(visible, Scalar(scores, 0), Scalar(scores, kHidden));
}

// None if the window hides nothing. Each row is the one above it moved by one key, so all are views
// of one vector, and a plan holds no matrix that grows with the square of the length.
Operand WindowBias(const TypedNode& node, const KeyWindow& window, const Sizes& sizes,
                   DType dtype) {
  const int64_t farthest_left = sizes.past + sizes.queries - 1;
  const int64_t farthest_right = sizes.keys - 1 - sizes.past;
  const bool hides = window.left < farthest_left || window.right < farthest_right;
  if (!hides || sizes.queries == 0 || sizes.keys == 0) return {};

  CheckAllocation((sizes.queries + sizes.keys) * 16);
  std::vector<double> by_distance;
  for (int64_t distance = -farthest_left; distance <= farthest_right; ++distance)
    by_distance.push_back(distance >= -window.left && distance <= window.right ? 0 : kHidden);
  const Tensor band = AsContiguous(VectorOf(by_distance), dtype);
  std::byte* first_row = band.data<std::byte>() + (sizes.queries - 1) * SizeOf(dtype);
  return node.Constant(TensorAccess::Make({dtype, {sizes.queries, sizes.keys}, {-1, 1}}, first_row,
                                          TensorAccess::Owner(band)));
}

// A static cache holds `lengths` keys and then padding, and the queries are the last of those.
Operand StaticCacheBias(Operand lengths, const KeyWindow& window, Operand scores) {
  lengths.RequireType({DType::kInt64});
  lengths.RequireShape({scores.shape()[0]});
  const Operand end = AlongAxis(lengths, 0, scores.rank());
  const Operand key = Positions(scores, 4);
  const auto beside_query = [&](int64_t distance) {
    return end + (Positions(scores, 3) + static_cast<double>(distance - scores.shape()[3]));
  };
  Operand visible = Apply("Less", {key, end});
  if (window.left != KeyWindow::kUnbounded)
    visible = Apply("And", {visible, Apply("GreaterOrEqual", {key, beside_query(-window.left)})});
  if (window.right != KeyWindow::kUnbounded)
    visible = Apply("And", {visible, Apply("LessOrEqual", {key, beside_query(window.right)})});
  return BiasOf(visible, scores);
}

// A mask that is too short hides the remaining keys. Opset 23 knows only broadcasting.
Operand MaskBias(const TypedNode& node, Operand mask, const Sizes& sizes, Operand scores) {
  mask.RequireRank(0, 4);
  Shape shape = mask.shape();
  shape.insert(shape.begin(), 4 - mask.rank(), 1);
  const bool broadcasts = shape[3] == 1 && (mask.rank() == 0 || node.opset() < 24);
  const int64_t missing = broadcasts ? 0 : std::max<int64_t>(sizes.keys - shape[3], 0);
  mask.RequireBroadcastsTo(
      {sizes.batch, sizes.key_heads * sizes.group, sizes.queries, sizes.keys - missing});

  Operand bias = mask.dtype() == DType::kBool ? BiasOf(mask, scores) : Cast(mask, scores.dtype());
  bias = Reshape(bias, shape);
  if (missing > 0) {
    shape[3] = missing;
    bias = Concat({bias, Expand(Scalar(scores, kHidden), shape)}, 3);
  }
  return sizes.Grouped(bias);
}

struct Masking {
  Operand bias;  // None if every query sees every key.
  bool may_hide_all = false;
};

Masking MaskingOf(const TypedNode& node, Operand mask, Operand lengths, const Sizes& sizes,
                  Operand scores) {
  const KeyWindow window(node);
  Operand bias = lengths ? StaticCacheBias(lengths, window, scores)
                         : WindowBias(node, window, sizes, scores.dtype());
  if (mask) {
    const Operand given = MaskBias(node, mask, sizes, scores);
    bias = bias ? given + bias : given;
  }
  const bool window_passes_keys = sizes.past + sizes.queries - window.left > sizes.keys;
  return {bias, bias && (mask || lengths || window_passes_keys)};
}

// A query that sees no key gets zeros, where Softmax gives NaN.
Operand Weigh(const TypedNode& node, Operand scores, const Masking& masking) {
  const DType dtype = scores.dtype();
  const bool in_float64 = node.Type("softmax_precision", dtype) == DType::kFloat64;
  const Operand logits = in_float64 ? Cast(scores, DType::kFloat64) : scores;
  const Operand weights = Cast(Apply("Softmax", {logits}, {{"axis", -1}}), dtype);
  if (!masking.may_hide_all) return weights;
  const Operand largest = Reduce("ReduceMax", masking.bias, {masking.bias.rank() - 1});
  return Where(Apply("Equal", {largest, Scalar(largest, kHidden)}), Scalar(weights, 0), weights);
}

Results Attention(const TypedNode& node, Operand q, Operand k, Operand v, Operand mask,
                  Operand past_key, Operand past_value, Operand lengths) {
  q.RequireRank(3, 4);
  k.RequireRank(q.rank());
  v.RequireRank(q.rank());
  k.RequireTypeOf(q);
  Require(!past_key == !past_value, "past_key and past_value must be given together");
  Require(!past_key || !lengths, "nonpad_kv_seqlen cannot be given with past_key");

  const Operand queries = SplitHeads(node, q, "q_num_heads");
  const Operand keys = AppendToCache(past_key, SplitHeads(node, k, "kv_num_heads"));
  const Operand values = AppendToCache(past_value, SplitHeads(node, v, "kv_num_heads"));
  const Sizes sizes = {.batch = queries.shape()[0],
                       .key_heads = keys.shape()[1],
                       .group = GroupSize(queries.shape()[1], keys.shape()[1]),
                       .queries = queries.shape()[2],
                       .keys = keys.shape()[2],
                       .past = past_key ? past_key.shape()[2] : 0};
  const int64_t head_size = queries.shape()[3];
  const int64_t value_size = values.shape()[3];
  Require(keys.shape() == Shape{sizes.batch, sizes.key_heads, sizes.keys, head_size} &&
              values.shape() == Shape{sizes.batch, sizes.key_heads, sizes.keys, value_size},
          "the queries ", Dims{queries.shape()}, ", keys ", Dims{keys.shape()}, " and values ",
          Dims{values.shape()}, " do not suit each other");
  const auto for_whole_group = [&](Operand x) {
    return Reshape(x, {sizes.batch, sizes.key_heads, 1, sizes.keys, x.shape()[3]});
  };

  const double scale = node.Has("scale") ? node.Float("scale") : DefaultScale(head_size);
  const double cap = node.Float("softcap");
  const Operand scores =
      MatMul(sizes.Grouped(queries), Transpose(for_whole_group(keys), {0, 1, 2, 4, 3})) * scale;
  const Operand capped = cap > 0 ? Apply("Tanh", {scores * (1 / cap)}) * cap : scores;
  const Masking masking = MaskingOf(node, mask, lengths, sizes, scores);
  const Operand masked = masking.bias ? capped + masking.bias : capped;
  const Operand weights = Weigh(node, masked, masking);
  const Operand y = sizes.Ungrouped(MatMul(weights, for_whole_group(Cast(values, q.dtype()))));

  Operands results = {q.rank() == 3 ? JoinHeads(y) : y, keys, values};
  if (node.Wants("qk_matmul_output")) {
    const Operands stages = {scores, capped, masked, weights};
    const int64_t stage = node.Int("qk_matmul_output_mode");
    Require(stage >= 0 && stage < std::ssize(stages), "the attribute 'qk_matmul_output_mode' is ",
            stage, ": expected 0 to 3");
    results.push_back(sizes.Ungrouped(stages[stage]));
  }
  return results;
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
      .Input("past_key", kOptional)
      .Input("past_value", kOptional)
      .Input("nonpad_kv_seqlen", kOptional | Since(24))
      .Output("Y")
      .Output("present_key", kOptional)
      .Output("present_value", TypeSource{.input = "V"}, kOptional)
      .Output("qk_matmul_output", kOptional)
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
