#include "kernels/stock/reduction/reduction.h"

#include <type_traits>

#include "core/ops/standard/reductions.h"
#include "core/reduction/arg_reduction.h"
#include "core/reduction/reduction.h"

namespace sluice {
namespace {

Estimate EstimateReduce(const ops::Reduce& op) {
  return {.work = {.bytes = static_cast<double>(op.data.bytes())}};
}

Kernel MakeReduce(const ops::Reduce& op, KernelBuilder& builder) {
  const Input data = builder.Read(op.data);
  const Layout kept = Contiguous(op.data.dtype(), op.kept_shape);
  return [data, reduction = Reduction(op.reducer, builder.layout(data), kept)](const Call& call) {
    reduction.Run(call.input(data), call.output(), call.team);
  };
}

Estimate EstimateArgReduce(const ops::ArgReduce& op) {
  const int64_t bytes = op.data.size() * SizeOf(Widened(op.data.dtype()));
  return {.work = {.bytes = static_cast<double>(bytes)}};
}

Kernel MakeArgReduce(const ops::ArgReduce& op, KernelBuilder& builder) {
  const Input data = builder.Read(op.data);
  const Layout kept = Contiguous(DType::kInt64, op.kept_shape);
  return [data, search = ArgReduction(op.reducer, op.prefers_last, builder.layout(data), kept)](
             const Call& call) { search.Run(call.input(data), call.output(), call.team); };
}

// The lines of a contiguous tensor along one axis, and how each is walked.
struct RunningLines {
  explicit RunningLines(const ops::RunningTotal& op)
      : length(op.data.shape()[op.axis]),
        stride(Product(op.data.shape(), op.axis + 1, op.data.rank())),
        count(op.data.size() / length),
        exclusive(op.exclusive),
        reverse(op.reverse) {}

  template <bool kMultiply, class T>
  void Accumulate(int64_t line, const T* input, T* output) const {
    using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;  // Integers wrap.
    const int64_t start = line / stride * stride * length + line % stride;
    Total total = kMultiply ? 1 : 0;
    for (int64_t step = 0; step < length; ++step) {
      const int64_t at = start + (reverse ? length - 1 - step : step) * stride;
      const Total before = total;
      total = kMultiply ? total * input[at] : total + input[at];
      output[at] = static_cast<T>(exclusive ? before : total);
    }
  }

  int64_t length;
  int64_t stride;
  int64_t count;
  bool exclusive;
  bool reverse;
};

template <bool kMultiply, class T>
Kernel RunningKernel(Input data, const RunningLines& lines) {
  return [data, lines](const Call& call) {
    const Cost each = {.cycles = 3 * static_cast<double>(lines.length)};
    call.team.ParallelFor(lines.count, each, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line)
        lines.Accumulate<kMultiply>(line, call.input<T>(data), call.output<T>());
    });
  };
}

Kernel MakeRunningTotal(const ops::RunningTotal& op, KernelBuilder& builder) {
  constexpr auto kTypes = kFloatTypes + TypeList<int32_t, int64_t, uint32_t, uint64_t>();
  const Input data = builder.ReadContiguous(op.data);
  const RunningLines lines(op);
  return Visit(kTypes, builder.dtype(op.data), [&]<class T>(T) {
    return op.reducer == Reducer::kProduct ? RunningKernel<true, T>(data, lines)
                                           : RunningKernel<false, T>(data, lines);
  });
}

}  // namespace

void OfferReductions(Backend& backend) {
  backend.Offer<ops::Reduce>({.name = "reduction", .estimate = EstimateReduce, .make = MakeReduce});
  backend.Offer<ops::ArgReduce>({.name = "search",
                                 .estimate = EstimateArgReduce,
                                 .make = MakeArgReduce,
                                 .traits = {.widens = true}});
  backend.Offer("running total", MakeRunningTotal, {.widens = true});
}

}  // namespace sluice
