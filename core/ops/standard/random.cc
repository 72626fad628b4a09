// Ops that draw random numbers.

#include "core/ops/standard/random.h"

#include <bit>
#include <cmath>

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

using Distribution = ops::Random::Distribution;
using SharedSeeds = std::shared_ptr<ops::Random::Seeds>;
using SharedStream = std::shared_ptr<RandomStream>;

// A float that is no uint32 goes by its bits, so that 0.25 and 0.5 differ.
uint32_t SeedFrom(float seed) {
  const bool is_whole = seed >= 0 && seed < 0x1p32F && seed == std::trunc(seed);
  return is_whole ? static_cast<uint32_t>(seed) : std::bit_cast<uint32_t>(seed);
}

uint32_t SeedFrom(int64_t seed) { return static_cast<uint32_t>(seed ^ (seed >> 32)); }

template <class Seed>
SharedStream NewStream(const TypedNode& node) {
  return std::make_shared<RandomStream>(
      node.Has("seed") ? std::optional(SeedFrom(node.Get<Seed>("seed"))) : std::nullopt);
}

SharedSeeds NewSeeds(const TypedNode& node) {
  return std::make_shared<ops::Random::Seeds>(
      node.Has("seed") ? std::bit_cast<uint32_t>(node.Float("seed")) : std::random_device()());
}

SharedStream StreamOf(const TypedNode& node) { return *node.Prepared<SharedStream>(); }

DType ResultType(const TypedNode& node, DType fallback, DTypeSet allowed) {
  const DType dtype = node.Type("dtype", fallback);
  Require(allowed.contains(dtype), "dtype is ", dtype, ": expected ", allowed);
  return dtype;
}

// `like` is the result's type, unless the attribute `dtype` says otherwise.
ops::Random InferRandom(const TypedNode& node, Distribution distribution, const TensorType& like) {
  CheckShape(like.shape);
  const bool normal = distribution == Distribution::kNormal;
  const double offset = node.Float(normal ? "mean" : "low");
  return {.outputs = {{ResultType(node, like.dtype, kFloats), like.shape}},
          .distribution = distribution,
          .offset = offset,
          .scale = normal ? node.Float("scale") : node.Float("high") - offset,
          .seeds = *node.Prepared<SharedSeeds>()};
}

ops::Bernoulli InferBernoulli(const TypedNode& node, Operand chances) {
  return {{{node.Type("dtype", chances.dtype()), chances.shape()}}, chances, StreamOf(node)};
}

ops::Multinomial InferMultinomial(const TypedNode& node, Operand logits) {
  logits.RequireRank(2);
  const int64_t samples = node.Int("sample_size");
  Require(samples >= 0, "sample_size is ", samples, ": expected 0 or more");
  Require(logits.shape()[1] > 0, "the input has no classes to draw from");
  const Shape shape = {logits.shape()[0], samples};
  CheckShape(shape);
  const DType dtype = ResultType(node, DType::kInt32, {DType::kInt32, DType::kInt64});
  return {{{dtype, shape}}, logits, StreamOf(node)};
}

double RatioOf(Operand ratio) { return ratio ? ratio.number() : 0.5; }

Results DropNothing(const TypedNode& node, Operand data, Operand ratio, Operand training_mode) {
  if (training_mode && training_mode.integer() != 0 && RatioOf(ratio) != 0) return {};
  if (!node.Wants("mask")) return data;
  const Operand kept = node.opset() < 10 ? Scalar(data, 1) : node.Constant(Tensor::Scalar(true));
  return {data, Expand(kept, data.shape())};
}

ops::Dropout InferDropout(const TypedNode& node, Operand data, Operand given_ratio) {
  const double ratio = RatioOf(given_ratio);
  Require(ratio >= 0 && ratio < 1, "ratio is ", ratio, ": expected from 0 to below 1");
  return {{data.type(), {DType::kBool, data.shape()}}, data, ratio, StreamOf(node)};
}

OpDefinition& Seeded(OpDefinition& op) {
  return op.Random().Attribute("seed", AttributeKind::kFloat).Prepare(NewStream<float>);
}

OpDefinition& DrawsFrom(Distribution distribution, OpDefinition& op) {
  op.Random().Attribute("seed", AttributeKind::kFloat).Prepare(NewSeeds);
  return distribution == Distribution::kNormal ? op.Attribute("mean", 0.0F).Attribute("scale", 1.0F)
                                               : op.Attribute("low", 0.0F).Attribute("high", 1.0F);
}

void DefineOfShape(OpDefinition& op, Distribution distribution) {
  DrawsFrom(distribution, op)
      .Output("output", TypeSource{.attribute = "dtype", .dtype = DType::kFloat32})
      .Attribute("dtype", 1)
      .Attribute("shape", AttributeKind::kInts, kRequired)
      .Rule([distribution](const TypedNode& node) {
        return InferRandom(node, distribution, {DType::kFloat32, node.Get<Ints>("shape")});
      });
}

void DefineLike(OpDefinition& op, Distribution distribution) {
  DrawsFrom(distribution, op)
      .Input("input")
      .Output("output", TypeSource{.attribute = "dtype"})
      .Attribute("dtype", AttributeKind::kInt)
      .Rule([distribution](const TypedNode& node, Operand like) {
        return InferRandom(node, distribution, like.type());
      });
}

}  // namespace

void DefineRandom(OpRegistry& ops) {
  DefineOfShape(ops.Define("RandomNormal"), Distribution::kNormal);
  DefineOfShape(ops.Define("RandomUniform"), Distribution::kUniform);
  DefineLike(ops.Define("RandomNormalLike"), Distribution::kNormal);
  DefineLike(ops.Define("RandomUniformLike"), Distribution::kUniform);
  Seeded(ops.Define("Bernoulli", 15))
      .Input("input", kFloats)
      .Output("output", TypeSource{.attribute = "dtype"})
      .Attribute("dtype", AttributeKind::kInt)
      .Rule(InferBernoulli);
  Seeded(ops.Define("Multinomial", 7))
      .Input("input", kFloats)
      .Output("output", TypeSource{.attribute = "dtype", .dtype = DType::kInt32})
      .Attribute("dtype", 6)
      .Attribute("sample_size", 1)
      .Rule(InferMultinomial);
  ops.Define("Dropout")
      .Input("data", kFloats)
      .Input("ratio", kOptional | kReadsValues | Since(12))
      .Input("training_mode", kOptional | kReadsValues | Since(12))
      .Output("output")
      .Output("mask", DType::kBool, kOptional | Since(10))
      .Output("mask", kOptional | Before(10))
      .Attribute("is_test", 0, Before(7))
      .Attribute("ratio", 0.5F, Before(12))
      .Attribute("seed", AttributeKind::kInt, Since(12))
      .Random()
      .Prepare(NewStream<int64_t>)
      .Rewrite(DropNothing)
      .Rule(InferDropout);
}

}  // namespace sluice
