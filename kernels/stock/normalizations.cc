// Softmax and the normalisations. Softmax and LayerNormalization have float32 kernels; all else
// is composed from reductions.

#include "kernels/geometry/normalization.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/compute/row_loops.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

constexpr Cost kSoftmaxElement = {.cycles = 1.3, .bytes = 8};
constexpr Cost kLayerNormElement = {.cycles = 0.5, .bytes = 8};

bool RewritesSoftmax(Expander& op) {
  const Ref x = op[0];
  if (op.opset() < 13) {  // It then spanned every axis from `axis` on.
    const bool last = op.Axis(1) == op.rank(0) - 1;
    const Ref rows = last ? x : Apply("Flatten", {x}, {{"axis", op.Axis(1)}});
    const Ref result = Apply(op.name(), {rows});
    op.Return(last ? result : Reshape(result, x.shape()));
    return true;
  }
  if (x.dtype() == DType::kFloat32) return false;
  const Ints axis = {op.Axis(-1)};
  const Ref shifted = x - Reduce("ReduceMax", x, axis);
  const Ref powers = Apply("Exp", {shifted});
  const Ref sum = Reduce("ReduceSum", powers, axis);
  op.Return(op.name() == "Softmax" ? powers / sum : shifted - Apply("Log", {sum}));
  return true;
}

Analysis SoftmaxRule(const Op& op) {
  const int64_t axis = op.Axis(-1);
  const int64_t length = op.shape(0)[axis];
  return {.outputs = {op.type(0)},
          .cost = kSoftmaxElement * static_cast<double>(op.size(0)),
          .parameters = SoftmaxShape{axis, op.size(0) / std::max<int64_t>(length, 1), length,
                                     op.name() == "LogSoftmax"}};
}

Kernel MakeSoftmax(KernelBuilder& builder) {
  const auto& rows = builder.parameters<SoftmaxShape>();
  builder.Produce(WithInnermost(DType::kFloat32, builder.shape(0), rows.axis));
  builder.Demand(0, builder.output());
  builder.Overwrite(0);
  return [rows](const Call& call) {
    call.team.ParallelFor(rows.rows, kSoftmaxElement * static_cast<double>(rows.length),
                          [&](int64_t begin, int64_t end) {
                            const int64_t at = begin * rows.length;
                            (rows.logarithm ? LogSoftmaxRows : SoftmaxRows)(
                                call.input<float>(0) + at, call.output<float>() + at, end - begin,
                                rows.length);
                          });
  };
}

struct Standardized {
  Ref value;
  Ref mean;
  Ref variance;
  Ref inverse_deviation;
};

Standardized Standardize(Ref x, const Ints& axes, double epsilon) {
  const Ref mean = Reduce("ReduceMean", x, axes);
  const Ref centred = x - mean;
  const Ref variance = Reduce("ReduceMean", centred * centred, axes);
  const Ref inverse = Apply("Reciprocal", {Apply("Sqrt", {variance + epsilon})});
  return {centred * inverse, mean, variance, inverse};
}

float Epsilon(const Op& op) { return op.Float("epsilon", 1e-5F); }

bool RewritesLayerNorm(Expander& op) {
  const int64_t axis = op.Axis(-1);
  const Shape row(op.shape(0).begin() + axis, op.shape(0).end());
  const auto spans_row = [&](int input) { return !op.has(input) || op.shape(input) == row; };
  if (op.dtype(0) == DType::kFloat32 && !op.wants(1) && !op.wants(2) && spans_row(1) &&
      spans_row(2))
    return false;

  const Standardized x =
      Standardize(Cast(op[0], Widened(op.dtype(0))), AxesFrom(axis, op.rank(0)), Epsilon(op));
  const auto parameter = [&](int input) {
    op.RequireType(input, {op.dtype(0)});
    Broadcast(Contiguous(op.dtype(input), op.shape(input)), op.shape(0));
    return Cast(op[input], x.value.dtype());
  };
  const Ref scaled = x.value * parameter(1);
  op.Return(Cast(op.has(2) ? scaled + parameter(2) : scaled, op.dtype(0)));
  op.Return(Cast(x.mean, op.Type("stash_type", DType::kFloat32)));
  op.Return(Cast(x.inverse_deviation, op.Type("stash_type", DType::kFloat32)));
  return true;
}

Analysis LayerNormRule(const Op& op) {
  op.RequireType(1, {op.dtype(0)});
  if (op.has(2)) op.RequireType(2, {op.dtype(0)});
  return {
      .outputs = {op.type(0)},
      .cost = kLayerNormElement * static_cast<double>(op.size(0)),
      .parameters = LayerNormShape{Product(op.shape(0), 0, op.Axis(-1)), op.size(1), Epsilon(op)}};
}

Kernel MakeLayerNorm(KernelBuilder& builder) {
  for (int input = 0; input < builder.inputs(); ++input) {
    if (builder.has(input)) builder.DemandContiguous(input);
  }
  builder.Overwrite(0);
  return [rows = builder.parameters<LayerNormShape>()](const Call& call) {
    call.team.ParallelFor(rows.rows, kLayerNormElement * static_cast<double>(rows.length),
                          [&](int64_t begin, int64_t end) {
                            for (int64_t at = begin * rows.length; at < end * rows.length;
                                 at += rows.length) {
                              LayerNormRow({call.input<float>(0) + at, call.input<float>(1),
                                            call.input<float>(2), call.output<float>() + at},
                                           rows.length, rows.epsilon);
                            }
                          });
  };
}

// An input with one value for each channel, shaped to broadcast against the image.
Ref PerChannel(Expander& op, int input) {
  op.RequireRank(0, 2, kMaxRank);
  op.RequireShape(input, {op.shape(0)[1]});
  return AlongAxis(Cast(op[input], op.dtype(0)), 1, op.rank(0));
}

void BatchNorm(Expander& op) {
  if (!op.Flag("spatial", true)) Unsupported("BatchNormalization with spatial = 0");
  const Ref scale = PerChannel(op, 1);
  const Ref bias = PerChannel(op, 2);
  const Ref mean = PerChannel(op, 3);
  const Ref variance = PerChannel(op, 4);
  if (!op.Flag("training_mode")) {
    return op.Return((op[0] - mean) * (scale / Apply("Sqrt", {variance + Epsilon(op)})) + bias);
  }
  Ints axes = AxesFrom(1, op.rank(0));
  axes[0] = 0;
  const Standardized x = Standardize(op[0], axes, Epsilon(op));
  const double momentum = op.Float("momentum", 0.9F);
  const auto running = [&](Ref before, Ref now) {
    return Reshape(before * momentum + now * (1 - momentum), {-1});
  };
  op.Return(x.value * scale + bias);
  op.Return(Cast(running(mean, x.mean), op.dtype(3)));
  op.Return(Cast(running(variance, x.variance), op.dtype(4)));
}

void InstanceNorm(Expander& op) {
  const Ref scale = PerChannel(op, 1);
  op.Return(Standardize(op[0], AxesFrom(2, op.rank(0)), Epsilon(op)).value * scale +
            PerChannel(op, 2));
}

void LpNorm(Expander& op) {
  const int64_t p = op.Int("p", 2);
  Require(p == 1 || p == 2, "p is ", p, ": expected 1 or 2");
  const Ref norm = Reduce(p == 1 ? "ReduceL1" : "ReduceL2", op[0], {op.Axis(-1)});
  const Ref zero = Scalar(norm, 0);
  op.Return(Where(Apply("Equal", {norm, zero}), zero, op[0] / norm));
}

// The sum over neighbouring channels is a pool along that axis.
void LocalResponseNorm(Expander& op) {
  op.RequireRank(0, 3, kMaxRank);
  const Ref x = op[0];
  const int64_t size = op.Get<int64_t>("size");
  Require(size > 0, "size is ", size, ": expected 1 or more");
  const Ref squares = Transpose(
      Reshape(x * x, {x.shape()[0], x.shape()[1], Product(x.shape(), 2, x.rank())}), {0, 2, 1});
  const Ref mean = Apply("AveragePool", {squares},
                         {{"kernel_shape", Ints{size}},
                          {"pads", Ints{(size - 1) / 2, size / 2}},
                          {"count_include_pad", 1}});
  const Ref base = Reshape(Transpose(mean, {0, 2, 1}), x.shape()) * op.Float("alpha", 1e-4F) +
                   op.Float("bias", 1);
  op.Return(x / Apply("Pow", {base, Scalar(x, op.Float("beta", 0.75F))}));
}

}  // namespace

void AddNormalizations(Registry& registry) {
  for (const std::string_view name : {"Softmax", "LogSoftmax"}) {
    registry.Add({.name = name,
                  .types = kFloats,
                  .rewrite = RewritesSoftmax,
                  .rule = SoftmaxRule,
                  .stock = MakeSoftmax,
                  .widens = true});
  }
  registry.Add({.name = "LayerNormalization",
                .inputs = {2, 3},
                .types = kFloats,
                .rewrite = RewritesLayerNorm,
                .rule = LayerNormRule,
                .stock = MakeLayerNorm});
  registry.Add({.name = "BatchNormalization",
                .inputs = {5},
                .types = kFloats,
                .composite = BatchNorm,
                .widens = true});
  registry.Add({.name = "InstanceNormalization",
                .inputs = {3},
                .types = kFloats,
                .composite = InstanceNorm,
                .widens = true});
  registry.Add({.name = "LpNormalization", .types = kFloats, .composite = LpNorm, .widens = true});
  registry.Add({.name = "LRN", .types = kFloats, .composite = LocalResponseNorm, .widens = true});
}

}  // namespace sluice
