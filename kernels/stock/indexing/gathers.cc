// Kernels that read by index.

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/elementwise/formula_loop.h"
#include "kernels/stock/indexing/indices.h"
#include "kernels/stock/indexing/kernels.h"

namespace sluice {
namespace {

constexpr double kIndexCycles = 4;
constexpr int64_t kFewSlices = 8;  // One in so many, or fewer.
constexpr int64_t kLongSliceBytes = 32;

template <class Op, class Indexing>
Kernel GatherSlices(const Op& op, Input data, Indexing indexing, KernelBuilder& builder) {
  return [data, indices = builder.ReadContiguous(op.indices), element = SizeOf(op.data.dtype()),
          indexing = std::move(indexing)](const Call& call) {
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

Layout WithoutAxes(Layout layout, int64_t first, int64_t count) {
  layout.shape.erase(layout.shape.begin() + first, layout.shape.begin() + first + count);
  layout.strides.erase(layout.strides.begin() + first, layout.strides.begin() + first + count);
  return layout;
}

// For a few slices of data that would cost more to make contiguous, such as a tied embedding.
Kernel GatherStrided(const ops::Gather& op, KernelBuilder& builder) {
  const Input data = builder.Read(op.data);
  const Layout& source = builder.layout(data);
  const int64_t element = SizeOf(source.dtype);
  const int64_t from_step = source.strides[op.axis] * element;
  const int64_t to_step = Product(source.shape, op.axis + 1, source.shape.size()) * element;
  FormulaLoop slice(WithoutAxes(source, op.axis, 1),
                    WithoutAxes(builder.output(), op.axis, op.indices.rank()));
  return [=, slice = std::move(slice), indices = builder.ReadContiguous(op.indices),
          count = op.indices.size(), size = op.data.shape()[op.axis]](const Call& call) {
    call.team.ParallelFor(count, slice.cost(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t index = ops::CheckedIndex(call.input<int64_t>(indices)[i], size);
        slice.Run(call.input(data) + index * from_step, call.output() + i * to_step, call.team);
      }
    });
  };
}

// For dense data in another order, which the result keeps. So an image stays channels-last through
// a Resize or a Pad, and is copied by whole pixels.
std::optional<Kernel> GatherInOwnOrder(const ops::Gather& op, KernelBuilder& builder) {
  const std::vector<int64_t> order = AxisOrder(builder.layout(op.data));
  const Layout dense = Ordered(op.data.dtype(), op.data.shape(), order);
  if (op.indices.rank() != 1 || !SameOffsets(builder.layout(op.data), dense)) return std::nullopt;
  const AxisIndexing indexing(Permuted(dense, order).shape, op.indices.shape(),
                              std::ranges::find(order, op.axis) - order.begin());
  if (indexing.slice() * SizeOf(dense.dtype) < kLongSliceBytes) return std::nullopt;
  builder.Produce(Ordered(dense.dtype, builder.output().shape, order));
  return GatherSlices(op, builder.Read(op.data, dense), indexing, builder);
}

}  // namespace

Kernel MakeGather(const ops::Gather& op, KernelBuilder& builder) {
  if (!IsContiguous(builder.layout(op.data))) {
    if (kFewSlices * op.indices.size() <= op.data.shape()[op.axis])
      return GatherStrided(op, builder);
    if (std::optional<Kernel> kernel = GatherInOwnOrder(op, builder)) return *std::move(kernel);
  }
  return GatherSlices(op, builder.ReadContiguous(op.data),
                      AxisIndexing(op.data.shape(), op.indices.shape(), op.axis), builder);
}

Kernel MakeGatherNd(const ops::GatherNd& op, KernelBuilder& builder) {
  return GatherSlices(op, builder.ReadContiguous(op.data),
                      RowIndexing(op.data.shape(), op.indices.shape(), op.batch_axes), builder);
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
