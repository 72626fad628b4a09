// TopK, as a partial sort of each row.

#include <algorithm>
#include <ranges>

#include "absl/functional/function_ref.h"
#include "kernels/stock/selection/kernels.h"
#include "kernels/stock/selection/order.h"

namespace sluice {
namespace {

Cost CostOfSorting(int64_t elements) { return {.cycles = 10 * static_cast<double>(elements)}; }

// Fills `best` with the first indices in the order `beats`, of equals the lowest first.
void SelectBest(int64_t count, std::span<int64_t> best,
                absl::FunctionRef<bool(int64_t, int64_t)> beats) {
  std::ranges::partial_sort_copy(
      std::views::iota(int64_t{0}, count), best,
      [&](int64_t a, int64_t b) { return a < b ? !beats(b, a) : beats(a, b); });
}

template <class T>
Kernel TopKOfRows(const ops::TopK& op, Input data) {
  const int64_t length = op.data.shape()[op.axis];
  return [data, length, rows = op.data.size() / length, k = op.k,
          largest = op.largest](const Call& call) {
    call.team.ParallelFor(rows, CostOfSorting(length), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const T* values = call.input<T>(data) + row * length;
        const std::span<int64_t> best(call.output<int64_t>(1) + row * k, k);
        SelectBest(length, best, [&](int64_t a, int64_t b) {
          return largest ? Precedes(values[b], values[a]) : Precedes(values[a], values[b]);
        });
        for (int64_t i = 0; i < k; ++i) call.output<T>()[row * k + i] = values[best[i]];
      }
    });
  };
}

}  // namespace

Estimate EstimateTopK(const ops::TopK& op) { return {.work = CostOfSorting(op.data.size())}; }

Kernel MakeTopK(const ops::TopK& op, KernelBuilder& builder) {
  const DType dtype = builder.dtype(op.data);
  const Input data = builder.Read(op.data, WithInnermost(dtype, op.data.shape(), op.axis));
  for (size_t i = 0; i < op.outputs.size(); ++i)
    builder.Produce(WithInnermost(builder.output(i).dtype, op.outputs[i].shape, op.axis), i);
  return Visit(kNumberTypes, dtype, [&]<class T>(T) { return TopKOfRows<T>(op, data); });
}

}  // namespace sluice
