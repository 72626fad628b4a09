// Layers that carry a state of fixed size from token to token, and from one run to the next.

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/heads.h"
#include "core/ops/standard/unrolling.h"

namespace sluice {
namespace {

// Each is [batch, time, key heads, states of a key head, rows, columns], with 1 where it is shared.
struct Tokens {
  Operand queries;    // A row for each query head that reads the state.
  Operand keys;       // A row.
  Operand values;     // A row.
  Operand retention;  // A column: what remains of each row of the state. None if all does.
  Operand rate;       // A number: how far the delta rule corrects the state. None without it.
};

Operand UpdateState(Operand state, const Tokens& tokens, int64_t time) {
  const auto now = [time](Operand sequence) { return Pick(sequence, 1, time); };
  const Operand key = now(tokens.keys);
  Operand value = now(tokens.values);
  if (tokens.retention) state = state * now(tokens.retention);
  if (tokens.rate) value = now(tokens.rate) * (value - MatMul(key, state));
  return state + Transpose(key, {0, 1, 2, 4, 3}) * value;
}

void CheckUpdateRule(const TypedNode& node, Operand decay, Operand beta) {
  enum Rule : uint8_t { kLinear, kGated, kDelta, kGatedDelta };
  const int rule = node.Choice("update_rule", {"linear", "gated", "delta", "gated_delta"});
  const auto check = [&](Operand input, std::string_view name, bool needed) {
    Require(static_cast<bool>(input) == needed, "the update rule '",
            node.Get<std::string>("update_rule"), needed ? "' needs " : "' takes no ", name);
  };
  check(decay, "decay", rule == kGated || rule == kGatedDelta);
  check(beta, "beta", rule == kDelta || rule == kGatedDelta);
}

Results LinearAttention(const TypedNode& node, Operand query, Operand key, Operand value,
                        Operand past_state, Operand decay, Operand beta) {
  CheckUpdateRule(node, decay, beta);
  const int64_t query_heads = node.Int("q_num_heads");
  const int64_t key_heads = node.Int("kv_num_heads");
  const auto value_heads = node.GetOr<int64_t>("v_num_heads", 0);
  Require(value_heads == 0 || query_heads == key_heads,
          "v_num_heads needs q_num_heads to equal kv_num_heads");
  const int64_t state_heads = value_heads == 0 ? key_heads : value_heads;
  const int64_t key_size = HeadSize(query, query_heads);
  const int64_t value_size = HeadSize(value, state_heads);
  const int64_t readers = GroupSize(query_heads, key_heads);
  const int64_t copies = GroupSize(state_heads, key_heads);
  const int64_t batch = query.shape()[0];
  const int64_t steps = query.shape()[1];
  const Shape state_shape = {batch, state_heads, key_size, value_size};
  CheckShape(state_shape);
  RequireUnrollable(steps);

  const auto unpack = [&](Operand x, Shape token) {
    CheckShape(token);
    x.RequireShape({batch, steps, Product(token)});
    token.insert(token.begin(), {batch, steps});
    return Reshape(x, token);
  };
  Tokens tokens = {.queries = unpack(query, {key_heads, 1, readers, key_size}),
                   .keys = unpack(key, {key_heads, 1, 1, key_size}),
                   .values = unpack(value, {key_heads, copies, 1, value_size})};
  if (decay) {
    decay.RequireRank(3);
    const int64_t rows = decay.shape()[2] == state_heads ? 1 : key_size;
    tokens.retention = Apply("Exp", {unpack(decay, {key_heads, copies, rows, 1})});
  }
  if (beta) {
    beta.RequireRank(3);
    tokens.rate = unpack(beta, beta.shape()[2] == 1 ? Shape(4, 1) : Shape{key_heads, copies, 1, 1});
  }

  if (past_state) past_state.RequireShape(state_shape);
  const Operand initial = past_state ? past_state : ZerosOf(query, state_shape);
  Operand state =
      Reshape(Cast(initial, query.dtype()), {batch, key_heads, copies, key_size, value_size});
  Operands outputs;
  Operands states;
  for (int64_t time = 0; time < steps; ++time) {
    state = UpdateState(state, tokens, time);
    states.push_back(state);
    outputs.push_back(MatMul(Pick(tokens.queries, 1, time), state));
  }

  const auto over_time = [&](const Operands& parts, const Shape& shape) {
    return parts.empty() ? ZerosOf(query, shape) : Reshape(Stack(parts, 1), shape);
  };
  const double scale = node.Float("scale") != 0 ? node.Float("scale") : DefaultScale(key_size);
  Operands results = {
      over_time(outputs, {batch, steps, state_heads * readers * value_size}) * scale,
      Cast(Reshape(state, state_shape), initial.dtype())};
  if (node.Wants("states")) {
    const Operand all = over_time(states, {batch, steps, state_heads, key_size, value_size});
    results.push_back(Cast(all, initial.dtype()));
  }
  return results;
}

Results CausalConvWithState(const TypedNode& node, Operand x, Operand weight, Operand bias,
                            Operand past_state) {
  x.RequireRank(3);
  weight.RequireRank(3);
  const int64_t channels = x.shape()[1];
  const int64_t length = x.shape()[2];
  const int64_t taps = weight.shape()[2];
  const auto dilation = node.GetOr<int64_t>("dilation", 1);
  const bool activates = node.Choice("activation", {"none", "silu", "swish"}) != 0;
  weight.RequireShape({channels, 1, taps});
  if (bias) bias.RequireShape({channels});
  Require(taps > 0, "the kernel is empty");
  Require(dilation > 0 && taps - 1 <= kMaxElements / dilation, "the dilation ", dilation,
          " is out of range");

  const int64_t remembered = (taps - 1) * dilation;
  const Shape state_shape = {x.shape()[0], channels, remembered};
  if (past_state) past_state.RequireShape(state_shape);
  const Operand padded = Concat({past_state ? past_state : ZerosOf(x, state_shape), x}, 2);
  const Operand state = Slice(padded, 2, length, length + remembered);
  if (x.size() == 0) return {x, state};
  const Operand y = Apply("Conv", {padded, weight, bias},
                          {{"group", channels}, {"dilations", Ints{taps > 1 ? dilation : 1}}});
  return {activates ? Apply("Swish", {y}) : y, state};
}

}  // namespace

void DefineLinearAttention(OpRegistry& ops) {
  ops.Define("LinearAttention", 27)
      .Input("query", kFloats)
      .Input("key")
      .Input("value")
      .Input("past_state", kOptional | kFloats)
      .Input("decay", kOptional)
      .Input("beta", kOptional)
      .Output("output")
      .Output("present_state", TypeSource{.input = "past_state"})
      .Output("states", TypeSource{.input = "past_state"}, kOptional | Since(29))
      .Attribute("chunk_size", 64)
      .Attribute("kv_num_heads", AttributeKind::kInt, kRequired)
      .Attribute("q_num_heads", AttributeKind::kInt, kRequired)
      .Attribute("scale", 0.0F)
      .Attribute("update_rule", "gated_delta")
      .Attribute("v_num_heads", 0, Since(29))
      .Expand(LinearAttention)
      .InFloat32()
      .ComputedBy("MatMul");
  ops.Define("CausalConvWithState", 27)
      .Input("input", kFloats)
      .Input("weight")
      .Input("bias", kOptional)
      .Input("past_state", kOptional)
      .Output("output")
      .Output("present_state")
      .Attribute("activation", "none")
      .Attribute("dilation", 1, Since(29))
      .Expand(CausalConvWithState)
      .InFloat32()
      .ComputedBy("Conv");
}

}  // namespace sluice
