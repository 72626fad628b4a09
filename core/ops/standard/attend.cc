// Here the matrices are [batch, key heads, group, rows, columns], so that the queries of a group
// share their keys and values by broadcasting.

#include "core/ops/standard/attend.h"

#include <cmath>

#include "core/ops/compose.h"
#include "core/ops/standard/assembly.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/heads.h"

namespace sluice {
namespace {

constexpr double kHidden = -HUGE_VAL;  // Added to a score, it takes away the key's weight.

class Grouping {
 public:
  explicit Grouping(const Attending& attending) {
    const Shape& q = attending.queries.shape();
    const Shape& k = attending.keys.shape();
    const Shape& v = attending.values.shape();
    Require(k == Shape{q[0], k[1], k[2], q[3]} && v == Shape{q[0], k[1], k[2], v[3]},
            "the queries ", Dims{q}, ", keys ", Dims{k}, " and values ", Dims{v},
            " do not suit each other");
    scores_ = {q[0], k[1], GroupSize(q[1], k[1]), q[2], k[2]};
    if (attending.mask) attending.mask.RequireBroadcastsTo({q[0], q[1], q[2], k[2]});
  }

  const Shape& scores() const { return scores_; }

  // From [batch, heads, rows, columns], or what broadcasts to it.
  Operand OfQueries(Operand x) const {
    if (!x) return x;
    Shape shape = x.shape();
    shape.insert(shape.begin(), 4 - shape.size(), 1);
    const bool shared = shape[1] == 1;
    return Reshape(
        x, {shape[0], shared ? 1 : scores_[1], shared ? 1 : scores_[2], shape[2], shape[3]});
  }

  Operand OfKeys(Operand x) const {
    return Reshape(x, {scores_[0], scores_[1], 1, scores_[4], x.shape()[3]});
  }

  Operand OfHeads(Operand x) const { return x ? OfQueries(AlongAxis(x, 1, 4)) : x; }
  Operand OfBatch(Operand x) const { return x && x.rank() > 0 ? AlongAxis(x, 0, 5) : x; }

  Operand Undone(Operand x) const {
    return Reshape(x, {scores_[0], scores_[1] * scores_[2], scores_[3], x.shape().back()});
  }

 private:
  Shape scores_;
};

double ScaleOf(const Attending& attending) {
  return attending.scale.value_or(DefaultScale(attending.queries.shape()[3]));
}

Operand BiasOf(Operand visible, Operand scores) {
  return Where(visible, Scalar(scores, 0), Scalar(scores, kHidden));
}

// None if every query sees every key.
Operand BiasOf(const Attending& attending, const Grouping& grouping, Operand scores) {
  Operand bias = grouping.OfQueries(attending.mask);
  if (bias) bias = bias.dtype() == DType::kBool ? BiasOf(bias, scores) : Cast(bias, scores.dtype());
  const auto restrict = [&](std::string_view comparison, Operand bound) {
    const Operand hiding = BiasOf(Apply(comparison, {Positions(scores, 4), bound}), scores);
    bias = bias ? bias + hiding : hiding;
  };
  const auto beside_query = [&](int64_t distance) {
    const Operand place = Positions(scores, 3) + static_cast<double>(distance);
    return attending.first_position ? place + grouping.OfBatch(attending.first_position) : place;
  };
  const auto [left, right] = attending.window;
  if (attending.key_counts) restrict("Less", grouping.OfBatch(attending.key_counts));
  if (left != ops::KeyWindow::kUnbounded) restrict("GreaterOrEqual", beside_query(-left));
  if (right != ops::KeyWindow::kUnbounded) restrict("LessOrEqual", beside_query(right));
  return bias;
}

Operand Weigh(const Attending& attending, const Grouping& grouping, Operand scores) {
  Shape shape = scores.shape();
  const int64_t keys = std::exchange(shape.back(), 1);
  Operand logits = scores;
  if (attending.sinks)
    logits = Concat({logits, Expand(grouping.OfHeads(attending.sinks), shape)}, 4);
  if (attending.weighs_in_float64) logits = Cast(logits, DType::kFloat64);
  const Operand weights = Cast(Apply("Softmax", {logits}, {{"axis", -1}}), scores.dtype());
  return attending.sinks ? Slice(weights, 4, 0, keys) : weights;
}

ops::AttentionBlock InferAttend(const TypedNode& node, Operand queries, Operand keys,
                                Operand values, Operand mask, Operand first_position,
                                Operand key_counts, Operand sinks) {
  const ops::MatMul scores = ShapeMatMul(queries, keys);
  MatMulShape result = scores.sizes;
  result.k = std::exchange(result.n, values.shape().back());
  const double products = static_cast<double>(Product(scores.outputs[0].shape));
  const ops::Sight sight = {node.Float("scale"),
                            node.Float("cap"),
                            mask,
                            first_position,
                            key_counts,
                            sinks,
                            {node.Int("left"), node.Int("right")}};
  return {.outputs = {{queries.dtype(), result.WithBatch(result.m, result.n)}},
          .queries = queries,
          .keys = keys,
          .values = values,
          .scores = scores.sizes,
          .result = result,
          .flops = scores.flops + 2 * products * static_cast<double>(result.n),
          .sight = sight};
}

ops::CacheUpdate InferCacheUpdate(const TypedNode& node, Operand fresh, Operand past,
                                  Operand starts, Operand ends) {
  Shape shape = fresh.shape();
  if (past) {
    past.RequireTypeOf(fresh);
    past.RequireRank(4);
    past.RequireShape({shape[0], shape[1], past.shape()[2], shape[3]});
  }
  shape[2] = std::max(node.Int("longest"), past ? past.shape()[2] : 0);
  return {{{fresh.dtype(), std::move(shape)}}, fresh, past, starts, ends, node.Int("longest")};
}

}  // namespace

AttentionSteps AttendInSteps(const Attending& attending) {
  const Grouping grouping(attending);
  const Operand keys = Transpose(grouping.OfKeys(attending.keys), {0, 1, 2, 4, 3});
  const Operand scaled = MatMul(grouping.OfQueries(attending.queries), keys) * ScaleOf(attending);
  const double cap = attending.cap;
  const Operand capped = cap > 0 ? Apply("Tanh", {scaled * (1 / cap)}) * cap : scaled;
  const Operand bias = BiasOf(attending, grouping, scaled);
  const Operand masked = bias ? capped + bias : capped;
  Operand weights = Weigh(attending, grouping, masked);
  if (bias) {
    const Operand largest = Reduce("ReduceMax", bias, {bias.rank() - 1});
    weights = Where(Apply("Equal", {largest, Scalar(bias, kHidden)}), Scalar(weights, 0), weights);
  }
  const Operand result = MatMul(weights, grouping.OfKeys(Cast(attending.values, scaled.dtype())));
  return {grouping.Undone(scaled), grouping.Undone(capped), grouping.Undone(masked),
          grouping.Undone(weights), grouping.Undone(result)};
}

Operand Attend(const Attending& attending) {
  if (attending.queries.dtype() != DType::kFloat32 || attending.weighs_in_float64 ||
      attending.keys.size() == 0) {
    return AttendInSteps(attending).result;
  }
  const Grouping grouping(attending);
  Operand mask = grouping.OfQueries(attending.mask);
  if (mask) {
    Shape whole_rows = mask.shape();
    whole_rows.back() = grouping.scores().back();
    mask = Expand(mask.dtype() == DType::kBool ? mask : Cast(mask, DType::kFloat32), whole_rows);
  }
  return grouping.Undone(
      Apply("Attend",
            {grouping.OfQueries(attending.queries),
             Transpose(grouping.OfKeys(attending.keys), {0, 1, 2, 4, 3}),
             grouping.OfKeys(Cast(attending.values, DType::kFloat32)), mask,
             grouping.OfBatch(attending.first_position), grouping.OfBatch(attending.key_counts),
             grouping.OfHeads(attending.sinks)},
            {{"scale", static_cast<float>(ScaleOf(attending))},
             {"cap", static_cast<float>(attending.cap)},
             {"left", attending.window.left},
             {"right", attending.window.right}}));
}

Operand SplitHeads(Operand x, int64_t heads) {
  const int64_t size = HeadSize(x, heads);
  return Transpose(Reshape(x, {x.shape()[0], x.shape()[1], heads, size}), {0, 2, 1, 3});
}

Operand JoinHeads(Operand x) {
  const Shape& shape = x.shape();
  return Reshape(Transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

Operand AppendToCache(Operand past, Operand fresh) {
  if (!past) return fresh;
  past.RequireRank(fresh.rank());
  Shape shape = fresh.shape();
  shape.end()[-2] = past.shape().end()[-2];
  past.RequireShape(shape);
  return Concat({past, fresh}, fresh.rank() - 2);
}

void DefineAttend(OpRegistry& ops) {
  ops.DefinePrivate("Attend")
      .Input("queries")
      .Input("keys")
      .Input("values")
      .Input("mask", kOptional)
      .Input("first_position", kOptional)
      .Input("key_counts", kOptional)
      .Input("sinks", kOptional)
      .Output("result")
      .Attribute("scale", AttributeKind::kFloat)
      .Attribute("cap", AttributeKind::kFloat)
      .Attribute("left", AttributeKind::kInt)
      .Attribute("right", AttributeKind::kInt)
      .Rule(InferAttend);
  ops.DefinePrivate("UpdateCache")
      .Input("fresh")
      .Input("past", kOptional)
      .Input("starts")
      .Input("ends")
      .Output("present")
      .Attribute("longest", AttributeKind::kInt)
      .Rule(InferCacheUpdate);
}

}  // namespace sluice
