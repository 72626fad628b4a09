// Ops that read by index.

#include <cstring>

#include "core/tensor/storage.h"
#include "kernels/stock/families.h"
#include "kernels/stock/indices.h"

namespace sluice {
namespace {

constexpr double kIndexCycles = 4;

// Copies `count` slices, of which slice i starts at element offset_of(i).
template <class OffsetOf>
void CopySlices(const Call& call, int64_t count, int64_t slice, int64_t element,
                const OffsetOf& offset_of) {
  const int64_t bytes = slice * element;
  call.team.ParallelFor(count, {kIndexCycles, 2 * static_cast<double>(bytes)},
                        [&](int64_t begin, int64_t end) {
                          for (int64_t i = begin; i < end; ++i) {
                            const std::byte* source = call.input(0) + offset_of(i) * element;
                            // A copy of constant size is one instruction.
                            bytes == 4 ? std::memcpy(call.output() + i * 4, source, 4)
                                       : std::memcpy(call.output() + i * bytes, source, bytes);
                          }
                        });
}

// One known index is a view.
Analysis GatherOne(const Op& op, int64_t axis, Shape shape) {
  const int64_t index = CheckedIndex(op.IntOf(1), op.shape(0)[axis]);
  return {.outputs = {{op.dtype(0), std::move(shape)}},
          .view = [axis, index](const Layout& layout) {
            View view = {layout, index * layout.strides[axis]};
            view.layout.shape.erase(view.layout.shape.begin() + axis);
            view.layout.strides.erase(view.layout.strides.begin() + axis);
            return view;
          }};
}

Analysis GatherRule(const Op& op) {
  const int64_t axis = op.Axis(0);
  const Shape& data = op.shape(0);
  Shape shape(data.begin(), data.begin() + axis);
  shape.insert(shape.end(), op.shape(1).begin(), op.shape(1).end());
  shape.insert(shape.end(), data.begin() + axis + 1, data.end());
  if (op.operand(1).constant && op.rank(1) == 0) return GatherOne(op, axis, std::move(shape));
  const auto kernel = [outer = Product(data, 0, axis), size = data[axis],
                       slice = Product(data, axis + 1, data.size()), count = op.size(1),
                       element = SizeOf(op.dtype(0))](const Call& call) {
    CopySlices(call, outer * count, slice, element, [&](int64_t i) {
      return (i / count * size + CheckedIndex(call.input<int64_t>(1)[i % count], size)) * slice;
    });
  };
  return {.outputs = {{op.dtype(0), std::move(shape)}}, .kernel = kernel};
}

Analysis GatherNdRule(const Op& op) {
  const SliceIndexing indexing(op, op.Int("batch_dims", 0));
  const auto kernel = [indexing, element = SizeOf(op.dtype(0))](const Call& call) {
    CopySlices(call, indexing.tuples, indexing.slice, element,
               [&](int64_t tuple) { return indexing.Offset(call.input<int64_t>(1), tuple); });
  };
  return {.outputs = {{op.dtype(0), indexing.shape}}, .kernel = kernel};
}

Analysis GatherElementsRule(const Op& op) {
  const auto kernel_for = [&]<class T>(T) -> Kernel {
    return [indexing = ElementIndexing(op), count = op.size(1)](const Call& call) {
      call.team.ParallelFor(count, {2 * kIndexCycles}, [&](int64_t begin, int64_t end) {
        indexing.ForEach(call.input<int64_t>(1), begin, end, [&](int64_t i, int64_t offset) {
          std::memcpy(call.output<T>() + i, call.input<T>(0) + offset, sizeof(T));
        });
      });
    };
  };
  return {.outputs = {{op.dtype(0), op.shape(1)}},
          .kernel = VisitBySize(SizeOf(op.dtype(0)), kernel_for)};
}

void ReverseSequence(Expander& op) {
  op.RequireRank(0, 2, kMaxRank);
  const int64_t time = op.Int("time_axis", 0);
  const int64_t batch = op.Int("batch_axis", 1);
  Require((time == 0 && batch == 1) || (time == 1 && batch == 0),
          "time_axis and batch_axis must be 0 and 1");
  op.RequireShape(1, {op.shape(0)[batch]});
  const Ref steps = Positions(op[0], time);
  const Ref lengths = AlongAxis(Cast(op[1], DType::kInt64), batch, op.rank(0));
  const Ref sources = Where(Apply("Less", {steps, lengths}), lengths + -1 - steps, steps);
  op.Return(Apply("GatherElements", {op[0], Expand(sources, op.shape(0))}, {{"axis", time}}));
}

}  // namespace

void AddGathers(Registry& registry) {
  registry.Add({.name = "Gather", .inputs = {2}, .rewrite = WidensIndices, .rule = GatherRule});
  registry.Add({.name = "GatherND", .inputs = {2}, .rewrite = WidensIndices, .rule = GatherNdRule});
  registry.Add({.name = "GatherElements",
                .inputs = {2},
                .rewrite = WidensIndices,
                .rule = GatherElementsRule});
  registry.Add({.name = "ReverseSequence", .inputs = {2}, .composite = ReverseSequence});
}

}  // namespace sluice
