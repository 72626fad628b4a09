// Reductions and running totals along axes.

#include "core/reduction/arg_reduction.h"
#include "core/reduction/reduction.h"
#include "core/tensor/storage.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

struct Reduced {
  Reducer reducer;
  std::vector<bool> axes;
};

Ints AxesOf(const Op& op) {
  const Ints axes = op.IntsOf(1, "axes");
  return axes.empty() && !op.Flag("noop_with_empty_axes") ? Iota(op.rank(0)) : axes;
}

Shape ReducedShape(const Shape& input, const std::vector<bool>& axes, bool keep) {
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (!axes[axis] || keep) shape.push_back(axes[axis] ? 1 : input[axis]);
  }
  return shape;
}

Analysis Analyze(const Op& op, Reducer reducer, const Ints& axes, DType dtype) {
  Reduced reduced = {reducer, AxisFlags(axes, op.rank(0))};
  return {.outputs = {{dtype, ReducedShape(op.shape(0), reduced.axes, op.Flag("keepdims", true))}},
          .cost = {.bytes = static_cast<double>(BytesOf(op.dtype(0), op.shape(0)))},
          .parameters = std::move(reduced)};
}

// The output, with the reduced axes kept.
Layout KeptOutput(const KernelBuilder& builder) {
  return Contiguous(builder.result().dtype,
                    ReducedShape(builder.shape(0), builder.parameters<Reduced>().axes, true));
}

Kernel MakeReduction(KernelBuilder& builder) {
  return [reduction = Reduction(builder.parameters<Reduced>().reducer, builder.input(0),
                                KeptOutput(builder))](const Call& call) {
    reduction.Run(call.inputs[0], call.outputs[0], call.team);
  };
}

Kernel MakeArgReduction(KernelBuilder& builder) {
  return [reduction =
              ArgReduction(builder.parameters<Reduced>().reducer, builder.Flag("select_last_index"),
                           builder.input(0), KeptOutput(builder))](const Call& call) {
    reduction.Run(call.inputs[0], call.outputs[0], call.team);
  };
}

OpRow ReduceRow(std::string_view name, Reducer reducer, DTypeSet types) {
  return {.name = name,
          .inputs = {1, 2},
          .types = types,
          .rule = [reducer](const Op& op) { return Analyze(op, reducer, AxesOf(op), op.dtype(0)); },
          .stock = MakeReduction,
          .value_inputs = {1}};
}

OpRow ArgRow(std::string_view name, Reducer reducer) {
  return {
      .name = name,
      .types = kNumbers,
      .rule = [reducer](const Op& op) { return Analyze(op, reducer, {op.Axis(0)}, DType::kInt64); },
      .stock = MakeArgReduction,
      .widens = true};
}

// A reduction built on a sum. `body` keeps the reduced axes. Integers go through float64 if asked.
OpRow SumRow(std::string_view name, bool needs_floats, Ref (*body)(Ref x, const Ints& axes)) {
  const auto expand = [needs_floats, body](Expander& op) {
    const Ints axes = AxesOf(op);
    const Ref x =
        needs_floats && !kFloats.contains(op.dtype(0)) ? Cast(op[0], DType::kFloat64) : op[0];
    const Shape shape =
        ReducedShape(op.shape(0), AxisFlags(axes, op.rank(0)), op.Flag("keepdims", true));
    op.Return(Reshape(Cast(body(x, axes), op.dtype(0)), shape));
  };
  return {.name = name,
          .inputs = {1, 2},
          .types = kNumbers,
          .composite = expand,
          .value_inputs = {1},
          .widens = true};
}

Ref Sum(Ref x, const Ints& axes) { return Reduce("ReduceSum", x, axes); }

Ref LogSumExp(Ref x, const Ints& axes) {
  const Ref largest = Reduce("ReduceMax", x, axes);
  const Ref shift = Where(Apply("IsInf", {largest}), Scalar(x, 0), largest);
  return Apply("Log", {Sum(Apply("Exp", {x - shift}), axes)}) + shift;
}

void Hardmax(Expander& op) {
  const bool flattens = op.opset() < 13;
  const Ref x = flattens ? Apply("Flatten", {op[0]}, {{"axis", op.Axis(1)}}) : op[0];
  if (op.size(0) == 0) return op.Return(op[0]);
  const int64_t axis = flattens ? 1 : op.Axis(-1);

  const Ref hit = Apply("Equal", {Apply("ArgMax", {x}, {{"axis", axis}}), Positions(x, axis)});
  op.Return(Reshape(Cast(hit, op.dtype(0)), op.shape(0)));
}

template <bool kMultiply>
Analysis RunningRule(const Op& op) {
  const int64_t axis = NormalizeAxis(op.IntOf(1), op.rank(0));
  const int64_t length = op.shape(0)[axis];
  const int64_t inner = Product(op.shape(0), axis + 1, op.rank(0));
  const int64_t lines = Product(op.shape(0), 0, axis) * inner;
  const bool exclusive = op.Flag("exclusive");
  const bool reverse = op.Flag("reverse");
  const auto kernel_for = [&]<class T>(T) -> Kernel {
    using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;  // Integers wrap.
    return [=](const Call& call) {
      call.team.ParallelFor(
          lines, {.cycles = 3.0 * static_cast<double>(length)}, [&](int64_t begin, int64_t end) {
            for (int64_t line = begin; line < end; ++line) {
              const int64_t start = line / inner * inner * length + line % inner;
              Total total = kMultiply ? 1 : 0;
              for (int64_t step = 0; step < length; ++step) {
                const int64_t at = start + (reverse ? length - 1 - step : step) * inner;
                const Total before = total;
                total = kMultiply ? total * call.input<T>(0)[at] : total + call.input<T>(0)[at];
                call.output<T>()[at] = static_cast<T>(exclusive ? before : total);
              }
            }
          });
    };
  };
  return {.outputs = {op.type(0)},
          .kernel = Visit(kFloatTypes + TypeList<int32_t, int64_t, uint32_t, uint64_t>(),
                          op.dtype(0), kernel_for)};
}

}  // namespace

void AddReductions(Registry& registry) {
  registry.Add(ReduceRow("ReduceSum", Reducer::kSum, kNumbers));
  registry.Add(ReduceRow("ReduceMean", Reducer::kMean, kNumbers));
  registry.Add(ReduceRow("ReduceProd", Reducer::kProduct, kNumbers));
  registry.Add(ReduceRow("ReduceMin", Reducer::kMin, kAllTypes));
  registry.Add(ReduceRow("ReduceMax", Reducer::kMax, kAllTypes));
  registry.Add(SumRow("ReduceL1", false,
                      [](Ref x, const Ints& axes) { return Sum(Apply("Abs", {x}), axes); }));
  registry.Add(
      SumRow("ReduceSumSquare", false, [](Ref x, const Ints& axes) { return Sum(x * x, axes); }));
  registry.Add(SumRow("ReduceL2", true,
                      [](Ref x, const Ints& axes) { return Apply("Sqrt", {Sum(x * x, axes)}); }));
  registry.Add(SumRow("ReduceLogSum", true,
                      [](Ref x, const Ints& axes) { return Apply("Log", {Sum(x, axes)}); }));
  registry.Add(SumRow("ReduceLogSumExp", true, LogSumExp));
  registry.Add(ArgRow("ArgMin", Reducer::kMin));
  registry.Add(ArgRow("ArgMax", Reducer::kMax));
  registry.Add({.name = "Hardmax", .types = kFloats, .composite = Hardmax});

  constexpr DTypeSet kRunning =
      kFloats | DTypeSet{DType::kInt32, DType::kInt64, DType::kUint32, DType::kUint64};
  registry.Add({.name = "CumSum",
                .inputs = {2},
                .types = kRunning,
                .rule = RunningRule<false>,
                .value_inputs = {1},
                .widens = true});
  registry.Add({.name = "CumProd",
                .inputs = {2},
                .types = kRunning,
                .rule = RunningRule<true>,
                .value_inputs = {1},
                .widens = true});
}

}  // namespace sluice
