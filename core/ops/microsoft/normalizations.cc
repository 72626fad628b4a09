// LayerNormalization and RMSNormalization, alone or of a sum.

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"
#include "core/ops/standard/quantization.h"

namespace sluice::microsoft {
namespace {

Operand InverseRootMeanSquare(Operand x, int64_t axis, float epsilon) {
  const Operand mean_square = Reduce("ReduceMean", x * x, AxesFrom(axis, x.rank()));
  return Apply("Reciprocal", {Apply("Sqrt", {mean_square + epsilon})});
}

Results Simplified(const TypedNode& node, Operand x, Operand scale) {
  const Operand y = Apply("RMSNormalization", {x, scale}, node.attributes());
  if (!node.Wants("inv_std_var")) return y;
  return {y, InverseRootMeanSquare(x, node.Axis(x), node.Float("epsilon"))};
}

Operand SumOf(Operand x, Operand skip, Operand bias) {
  x.RequireRank(2, 3);
  skip.RequireBroadcastsTo(x.shape());
  if (!bias) return x + skip;
  bias.RequireShape({x.shape().back()});
  return x + bias + skip;  // The order in which a matmul before it can add them.
}

bool WantsStatistics(const TypedNode& node) {
  return node.Wants("mean") || node.Wants("inv_std_var");
}

Results Skip(const TypedNode& node, Operand x, Operand skip, Operand gamma, Operand beta,
             Operand bias) {
  const Operand sum = SumOf(x, skip, bias);
  Operands results =
      ApplyForAll("LayerNormalization", {sum, gamma, beta}, WantsStatistics(node) ? 3 : 1,
                  {{"epsilon", node.Float("epsilon")}});
  results.resize(3);
  results.push_back(sum);
  return results;
}

Results SkipSimplified(const TypedNode& node, Operand x, Operand skip, Operand gamma,
                       Operand bias) {
  const float epsilon = node.Float("epsilon");
  const Operand sum = SumOf(x, skip, bias);
  const Operand y = Apply("RMSNormalization", {sum, gamma}, {{"epsilon", epsilon}});
  if (!WantsStatistics(node)) return {y, {}, {}, sum};
  const Operand inverse = InverseRootMeanSquare(sum, sum.rank() - 1, epsilon);
  return {y, ZerosOf(inverse, inverse.shape()), inverse, sum};
}

// Of a table, as [batch, length, size].
Operand RowsAt(Operand ids, Operand table) {
  ids.RequireRank(2);
  table.RequireRank(2);
  return Apply("Gather", {table, ids});
}

// How many tokens of each sequence are not padding, as Attention takes it.
Operand CountTokens(Operand ids, Operand mask) {
  const Shape batch = {ids.shape()[0]};
  if (!mask) return ZerosOf(ids, batch);
  mask.RequireShape(ids.shape());
  const Operand ones = Cast(Apply("Equal", {mask, Scalar(mask, 1)}), DType::kInt32);
  return Reshape(Reduce("ReduceSum", ones, {1}), batch);
}

// All that a token's embedding is made of, beside its word's.
struct Placing {
  Operand position_table;
  Operand position_ids;  // Left out, they count from 0.
  Operand segment_table;
  Operand segment_ids;
};

Operand SumOfEmbeddings(Operand words, const Placing& placing) {
  const auto& [position_table, position_ids, segment_table, segment_ids] = placing;
  const int64_t batch = words.shape()[0];
  const int64_t length = words.shape()[1];
  for (const Operand table : {position_table, segment_table}) {
    if (!table) continue;
    table.RequireRank(2);
    table.RequireShape({table.shape()[0], words.shape()[2]});
  }
  Operand positions;
  if (position_ids) {
    if (position_ids.shape() != Shape{1, length}) position_ids.RequireShape({batch, length});
    positions = RowsAt(position_ids, position_table);
  } else {
    Require(length <= position_table.shape()[0], "the sequences have ", length,
            " tokens, but position_embedding has ", position_table.shape()[0], " rows");
    positions = Slice(position_table, 0, 0, length);
  }
  const Operand sum = Cast(words, DType::kFloat32) + Cast(positions, DType::kFloat32);
  Require(!segment_ids == !segment_table,
          "segment_ids and segment_embedding must be given together");
  if (!segment_ids) return sum;
  segment_ids.RequireShape({batch, length});
  return sum + Cast(RowsAt(segment_ids, segment_table), DType::kFloat32);
}

Operand NormalizeEmbeddings(const TypedNode& node, Operand sum, Operand gamma, Operand beta) {
  gamma.RequireShape({sum.shape().back()});
  beta.RequireShape({sum.shape().back()});
  return Apply("LayerNormalization", {sum, Cast(gamma, sum.dtype()), Cast(beta, sum.dtype())},
               {{"epsilon", node.Float("epsilon")}});
}

// Tables of half precision stay so: only the rows that are read are widened.
Results Embed(const TypedNode& node, Operand ids, Operand segment_ids, Operand words,
              Operand positions, Operand segments, Operand gamma, Operand beta, Operand mask,
              Operand position_ids) {
  const Operand sum =
      SumOfEmbeddings(RowsAt(ids, words), {positions, position_ids, segments, segment_ids});
  return {Cast(NormalizeEmbeddings(node, sum, gamma, beta), words.dtype()), CountTokens(ids, mask),
          Cast(sum, words.dtype())};
}

// Its inputs are the ids, five tensors of bytes, the mask, their five scales and their five zero
// points. The words' table, which is the large one, stays in bytes.
Results QuantizedEmbed(const TypedNode& node, Operand ids, Operand segment_ids,
                       const Operands& rest) {
  enum Stored : uint8_t { kWords, kPositions, kSegments, kGamma, kBeta, kCount };
  const Operand mask = rest[kCount];
  const auto real = [&](Stored which, Operand bytes) {
    const Operand scale = rest[kCount + 1 + which];
    const Operand zero_point = rest[2 * kCount + 1 + which];
    scale.RequireBroadcastsTo({1});
    zero_point.RequireBroadcastsTo({1});
    zero_point.RequireTypeOf(bytes);
    return Derive("dequantised whole", {bytes, scale, zero_point},
                  [&] { return Apply("DequantizeLinear", {bytes, scale, zero_point}); });
  };
  const auto whole = [&](Stored which) {
    return rest[which] ? real(which, rest[which]) : Operand();
  };
  const Operand sum = SumOfEmbeddings(real(kWords, RowsAt(ids, rest[kWords])),
                                      {whole(kPositions), {}, whole(kSegments), segment_ids});
  return {NormalizeEmbeddings(node, sum, whole(kGamma), whole(kBeta)), CountTokens(ids, mask)};
}

void DefineEmbeddings(OpRegistry& ops) {
  constexpr DTypeSet kIds = {DType::kInt32};
  constexpr DTypeSet kReal = {DType::kFloat32};
  constexpr DTypeSet kReals = kHalves | kReal;
  ops.Define("com.microsoft.EmbedLayerNormalization")
      .Input("input_ids", kIds)
      .Input("segment_ids", kOptional | kIds)
      .Input("word_embedding", kReals)
      .Input("position_embedding", kReals)
      .Input("segment_embedding", kOptional | kReals)
      .Input("gamma", kReals)
      .Input("beta", kReals)
      .Input("mask", kOptional | kIds)
      .Input("position_ids", kOptional | kIds)
      .Output("output", TypeSource{.input = "word_embedding"})
      .Output("mask_index", DType::kInt32, kOptional)
      .Output("embedding_sum", TypeSource{.input = "word_embedding"}, kOptional)
      .Attribute("epsilon", 1e-12F)
      .Attribute("mask_index_type", AttributeKind::kInt)
      .Expand(Embed);
  ops.Define("com.microsoft.QEmbedLayerNormalization")
      .Input("input_ids", kIds)
      .Input("segment_ids", kOptional | kIds)
      .Input("word_embedding_quant", kBytes)
      .Input("position_embedding_quant", kBytes)
      .Input("segment_embedding", kOptional | kBytes)
      .Input("gamma_quant", kBytes)
      .Input("beta_quant", kBytes)
      .Input("mask", kOptional | kIds)
      .Input("word_embedding_scale", kReal)
      .Input("position_embedding_scale", kReal)
      .Input("segment_embedding_scale", kOptional | kReal)
      .Input("gamma_scale", kReal)
      .Input("beta_scale", kReal)
      .Input("word_embedding_zero_point")
      .Input("position_embedding_zero_point")
      .Input("segment_embedding_zero_point", kOptional)
      .Input("gamma_zero_point")
      .Input("beta_zero_point")
      .Output("layernorm_out", DType::kFloat32)
      .Output("mask_index_out", DType::kInt32, kOptional)
      .Attribute("epsilon", 1e-12F)
      .Attribute("mask_index_type", AttributeKind::kInt)
      .Expand(QuantizedEmbed);
}

OpDefinition& DefineSkip(OpRegistry& ops, std::string_view name) {
  return ops.Define(name)
      .Input("input", kFloats)
      .Input("skip")
      .Input("gamma")
      .Output("output")
      .Output("mean", DType::kFloat32, kOptional)
      .Output("inv_std_var", DType::kFloat32, kOptional)
      .Output("input_skip_bias_sum", kOptional)
      .Attribute("epsilon", 1e-12F)
      .InFloat32();
}

}  // namespace

void DefineNormalizations(OpRegistry& ops) {
  DefineEmbeddings(ops);
  // ONNX Runtime put this one in the standard's domain.
  ops.Define("SimplifiedLayerNormalization")
      .Input("X", kFloats)
      .Input("scale", kFloats)
      .Output("Y", TypeSource{.input = "scale"})
      .Output("inv_std_var", DType::kFloat32, kOptional)
      .Attribute("axis", -1)
      .Attribute("epsilon", 1e-5F)
      .Attribute("stash_type", 1)
      .Expand(Simplified)
      .InFloat32();
  DefineSkip(ops, "com.microsoft.SkipLayerNormalization")
      .Input("beta", kOptional)
      .Input("bias", kOptional)
      .Expand(Skip);
  DefineSkip(ops, "com.microsoft.SkipSimplifiedLayerNormalization")
      .Input("bias", kOptional)
      .Expand(SkipSimplified);
}

}  // namespace sluice::microsoft
