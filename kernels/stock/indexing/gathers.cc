// Kernels that read by index.

#include <cstring>

#include "kernels/stock/indexing/indices.h"
#include "kernels/stock/indexing/kernels.h"

namespace sluice {
namespace {

constexpr double kIndexCycles = 4;

template <class Op, class Indexing>
Kernel GatherSlices(const Op& op, Indexing indexing, KernelBuilder& builder) {
  return [data = builder.ReadContiguous(op.data), indices = builder.ReadContiguous(op.indices),
          element = SizeOf(op.data.dtype()), indexing = std::move(indexing)](const Call& call) {
    const int64_t bytes = indexing.slice() * element;
    const auto copy = [source = call.input(data), target = call.output(), element, bytes](
                          int64_t i, int64_t offset) {
      // A copy of constant size is one instruction.
      bytes == 4 ? std::memcpy(target + i * 4, source + offset * element, 4)
                 : std::memcpy(target + i * bytes, source + offset * element, bytes);
    };
    const Cost each = {kIndexCycles, 2 * static_cast<double>(bytes)};
    call.team.ParallelFor(indexing.count(), each, [&](int64_t begin, int64_t end) {
      indexing.ForEach(call.input<int64_t>(indices), begin, end, copy);
    });
  };
}

}  // namespace

Kernel MakeGather(const ops::Gather& op, KernelBuilder& builder) {
  return GatherSlices(op, AxisIndexing(op.data.shape(), op.indices.shape(), op.axis), builder);
}

Kernel MakeGatherNd(const ops::GatherNd& op, KernelBuilder& builder) {
  return GatherSlices(op, RowIndexing(op.data.shape(), op.indices.shape(), op.batch_axes), builder);
}

Kernel MakeGatherElements(const ops::GatherElements& op, KernelBuilder& builder) {
  const Input data = builder.ReadContiguous(op.data);
  const Input indices = builder.ReadContiguous(op.indices);
  const ElementIndexing indexing(op.data.shape(), op.indices.shape(), op.axis);
  return VisitBySize(SizeOf(op.data.dtype()), [&]<class T>(T) -> Kernel {
    return [data, indices, indexing](const Call& call) {
      const auto copy = [source = call.input<T>(data), target = call.output<T>()](int64_t i,
                                                                                  int64_t offset) {
        std::memcpy(target + i, source + offset, sizeof(T));
      };
      call.team.ParallelFor(indexing.count(), {2 * kIndexCycles}, [&](int64_t begin, int64_t end) {
        indexing.ForEach(call.input<int64_t>(indices), begin, end, copy);
      });
    };
  });
}

}  // namespace sluice
