// Ops that make a tensor from little or nothing.

#include <atomic>
#include <cmath>
#include <random>

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

Tensor ConstantValue(const Op& op) {
  if (op.Has("value_float")) return Tensor::Scalar(op.Get<float>("value_float"));
  if (op.Has("value_floats")) return VectorOf(op.Get<std::vector<float>>("value_floats"));
  if (op.Has("value_int")) return Tensor::Scalar(op.Get<int64_t>("value_int"));
  if (op.Has("value_ints")) return VectorOf(op.Get<Ints>("value_ints"));
  if (op.Has("value_string") || op.Has("value_strings")) Unsupported("element type string");
  return op.Get<Tensor>(op.Has("sparse_value") ? "sparse_value" : "value");
}

void ConstantOfShape(Expander& op) {
  op.Return(Expand(Reshape(op.Constant(op.Get("value", Tensor::Scalar(0.0F))), {}), op.IntsOf(0)));
}

template <class T>
Tensor Steps(T start, T step, double count) {
  Require(count <= static_cast<double>(kMaxElements), "the range has too many elements");
  const Tensor result = NewTensor(DTypeOf<T>(), {static_cast<int64_t>(std::max(count, 0.0))});
  T index = 0;
  for (T& value : result.values<T>()) value = start + index++ * step;
  return result;
}

void Range(Expander& op) {
  op.RequireType(1, {op.dtype(0)});
  op.RequireType(2, {op.dtype(0)});
  Require(op.NumberOf(2) != 0, "delta is 0");
  if (kFloats.contains(op.dtype(0))) {
    const double count = std::ceil((op.NumberOf(1) - op.NumberOf(0)) / op.NumberOf(2));
    // A quotient of float32 values that is whole only in float32 still counts as whole.
    const double narrow = std::ceil(static_cast<float>(op.NumberOf(1) - op.NumberOf(0)) /
                                    static_cast<float>(op.NumberOf(2)));
    const Tensor values =
        Steps(op.NumberOf(0), op.NumberOf(2), op.dtype(0) == DType::kFloat64 ? count : narrow);
    return op.Return(op.Constant(AsContiguous(values, op.dtype(0))));
  }
  // In long double, which holds every int64, and then in uint64, which wraps.
  const auto count = static_cast<double>(
      std::ceil((static_cast<long double>(op.IntOf(1)) - op.IntOf(0)) / op.IntOf(2)));
  op.Return(
      op.Constant(AsContiguous(Steps<uint64_t>(op.IntOf(0), op.IntOf(2), count), op.dtype(0))));
}

// How far each element of the last two axes is above the diagonal.
Ref Diagonals(Ref x) { return Positions(x, x.rank() - 1) - Positions(x, x.rank() - 2); }

void EyeLike(Expander& op) {
  op.RequireRank(0, 2);
  const Ref k = op.Constant(Tensor::Scalar(op.Int("k", 0)));
  op.Return(Cast(Apply("Equal", {Diagonals(op[0]), k}), op.Type("dtype", op.dtype(0))));
}

void Trilu(Expander& op) {
  op.RequireRank(0, 2, kMaxRank);
  const Ref k = op.has(1) ? Reshape(op[1], {}) : op.Constant(Tensor::Scalar<int64_t>(0));
  const Ref kept =
      Apply(op.Flag("upper", true) ? "GreaterOrEqual" : "LessOrEqual", {Diagonals(op[0]), k});
  op.Return(Where(kept, op[0], Scalar(op[0], 0)));
}

void OneHot(Expander& op) {
  const double depth = std::trunc(op.NumberOf(1));
  Require(depth >= 0 && depth <= static_cast<double>(kMaxElements), "depth is ", depth,
          ": expected a positive number");
  op.RequireShape(2, {2});
  const int64_t axis = NormalizeAxis(op.Int("axis", -1), op.rank(0) + 1);
  Shape shape = op.shape(0);
  shape.insert(shape.begin() + axis, 1);
  Ref index = Reshape(Cast(op[0], DType::kInt64), shape);
  index = Where(Apply("Less", {index, Scalar(index, 0)}), index + depth, index);
  shape[axis] = static_cast<int64_t>(depth);
  const Ref hot = Apply("Equal", {index, Positions(Expand(index, shape), axis)});
  op.Return(Where(hot, Slice(op[2], 0, 1, 2), Slice(op[2], 0, 0, 1)));
}

// With a seed, a plan's first run, its second and so on are the same in every process.
Analysis RandomRule(const Op& op, bool normal) {
  const DType dtype = op.Type("dtype", op.has(0) ? op.dtype(0) : DType::kFloat32);
  Require(kFloats.contains(dtype), "dtype is ", dtype, ": expected ", kFloats);
  const Shape shape = op.has(0) ? op.shape(0) : op.Get<Ints>("shape");
  CheckShape(shape);
  const double offset = normal ? op.Float("mean", 0) : op.Float("low", 0);
  const double scale = normal ? op.Float("scale", 1) : op.Float("high", 1) - offset;
  const uint32_t seed =
      op.Has("seed") ? std::bit_cast<uint32_t>(op.Get<float>("seed")) : std::random_device()();
  const auto kernel = [=, runs = std::make_shared<std::atomic<uint32_t>>()](const Call& call) {
    std::seed_seq seeds = {seed, (*runs)++};
    std::mt19937 random(seeds);
    std::normal_distribution<float> gaussian;
    std::uniform_real_distribution<float> uniform;
    const Tensor values = NewTensor(DType::kFloat64, shape);
    for (double& value : values.values<double>())
      value = offset + scale * (normal ? gaussian(random) : uniform(random));
    CopyInto(values, Borrow(Contiguous(dtype, shape), call.output()), call.team);
  };
  return {.outputs = {{dtype, shape}}, .kernel = kernel};
}

}  // namespace

void AddGenerators(Registry& registry) {
  registry.Add({.name = "Constant", .inputs = {0}, .composite = [](Expander& op) {
                  op.Return(op.Constant(ConstantValue(op)));
                }});
  registry.Add({.name = "ConstantOfShape",
                .types = {DType::kInt64},
                .composite = ConstantOfShape,
                .value_inputs = {0}});
  registry.Add({.name = "Range",
                .inputs = {3},
                .types = kFloats | kSigned,
                .composite = Range,
                .value_inputs = {0, 1, 2}});
  registry.Add({.name = "EyeLike", .composite = EyeLike, .type_only_inputs = {0}});
  registry.Add({.name = "Trilu", .inputs = {1, 2}, .composite = Trilu});
  registry.Add({.name = "OneHot",
                .inputs = {3},
                .types = kNumbers,
                .composite = OneHot,
                .value_inputs = {1}});
  for (const std::string_view name :
       {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}) {
    registry.Add(
        {.name = name,
         .inputs = {name.ends_with("Like") ? 1 : 0},
         .rule = [name](const Op& op) { return RandomRule(op, name.starts_with("RandomNormal")); },
         .random = true});
  }
}

}  // namespace sluice
