// Pooling of any rank.

#include <cmath>
#include <limits>

#include "kernels/geometry/window.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/compute/window_loops.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

Analysis PoolRule(const Op& op, PoolKind kind) {
  op.RequireRank(0, 3, kMaxRank);
  const Shape& x = op.shape(0);
  const Pooling pooling = {ParseWindow(op, std::span(x).subspan(2), op.Get<Ints>("kernel_shape")),
                           kind};
  const Shape shape = pooling.window.OutputShape(x[0], x[1]);
  Analysis analysis = {.outputs = {{op.dtype(0), shape}}, .parameters = pooling};
  analysis.cost.cycles = static_cast<double>(Product(shape)) *
                         static_cast<double>(Product(pooling.window.Each(&WindowAxis::kernel))) /
                         kTapsPerCycle;
  if (kind == PoolKind::kMax && op.wants(1)) analysis.outputs.push_back({DType::kInt64, shape});
  return analysis;
}

Analysis MaxPoolRule(const Op& op) { return PoolRule(op, PoolKind::kMax); }

Analysis AveragePoolRule(const Op& op) {
  return PoolRule(
      op, op.Flag("count_include_pad") ? PoolKind::kAverageWithPadding : PoolKind::kAverage);
}

// For the types that the vector loops lack, and for MaxPool's indices. Operands are contiguous.
template <class T>
class PlanePool {
 public:
  explicit PlanePool(const Task& task)
      : pooling_(task.parameters<Pooling>()),
        planes_(Product(task.shape(0), 0, 2)),
        input_size_(Product(task.shape(0), 2, task.rank(0))),
        output_size_(Product(task.result().shape, 2, task.rank(0))),
        cost_(task.analysis().cost * (4 * kTapsPerCycle / static_cast<double>(planes_))),
        column_major_(task.Flag("storage_order")) {}

  void operator()(const Call& call) const {
    const WindowAxis& last = pooling_.window.axes.back();
    call.team.ParallelFor(planes_, cost_, [&](int64_t begin, int64_t end) {
      thread_local std::vector<WindowLine> lines;
      for (int64_t at = begin * output_size_; at < end * output_size_; ++at) {
        if (at % last.output == 0)
          FindWindowLines(pooling_.window, at % output_size_ / last.output, lines);
        ComputePixel(call, lines, at);
      }
    });
  }

 private:
  void ComputePixel(const Call& call, std::span<const WindowLine> lines, int64_t at) const {
    using Limits = std::numeric_limits<T>;
    const WindowAxis& last = pooling_.window.axes.back();
    const int64_t plane_start = at / output_size_ * input_size_;
    const T* plane = call.input<T>(0) + plane_start;
    const auto [first_tap, end_tap] = last.Taps(at % last.output);
    double sum = 0;
    T best = Limits::has_infinity ? -Limits::infinity() : Limits::min();
    int64_t place = -1;
    for (const WindowLine& line : lines) {
      for (int64_t tap = first_tap; tap < end_tap; ++tap) {
        const int64_t pixel = line.pixel + last.Position(at % last.output, tap);
        sum += plane[pixel];
        if (place >= 0 && (plane[pixel] <= best || std::isnan(best))) continue;
        best = plane[pixel];
        place = pixel;
      }
    }
    if (pooling_.kind != PoolKind::kMax) {
      const int64_t taps = pooling_.kind == PoolKind::kAverage
                               ? std::ssize(lines) * (end_tap - first_tap)
                               : TapsWithinPadding(pooling_.window, at);
      best = static_cast<T>(sum / static_cast<double>(taps));
    }
    call.output<T>()[at] = best;
    if (call.outputs.size() > 1) {
      call.output<int64_t>(1)[at] =
          place < 0 ? -1 : plane_start + (column_major_ ? ColumnMajor(place) : place);
    }
  }

  int64_t ColumnMajor(int64_t pixel) const {
    int64_t index = 0;
    for (size_t i = pooling_.window.axes.size(); i-- > 0;) {
      const int64_t size = pooling_.window.axes[i].input;
      index = index * size + pixel % size;
      pixel /= size;
    }
    return index;
  }

  Pooling pooling_;
  int64_t planes_;
  int64_t input_size_;
  int64_t output_size_;
  Cost cost_;
  bool column_major_;
};

Kernel MakePool(KernelBuilder& builder) {
  if (builder.dtype(0) != DType::kFloat32 || builder.analysis().outputs.size() > 1) {
    builder.DemandContiguous(0);
    return Visit(kFloatTypes + TypeList<int8_t, uint8_t>(), builder.dtype(0),
                 [&]<class T>(T) -> Kernel { return PlanePool<T>(builder); });
  }
  builder.Demand(0, ChannelsLast(DType::kFloat32, builder.shape(0)));
  builder.Produce(ChannelsLast(DType::kFloat32, builder.result().shape));
  return [pooling = builder.parameters<Pooling>(), shape = builder.shape(0)](const Call& call) {
    Pool(pooling, {shape[0], shape[1], call.input<float>(0), call.output<float>()}, call.team);
  };
}

Ref Power(Ref x, double exponent) { return Apply("Pow", {x, Scalar(x, exponent)}); }

Ints SpatialAxes(const Op& op) {
  op.RequireRank(0, 2, kMaxRank);
  return AxesFrom(2, op.rank(0));
}

void LpPool(Expander& op) {
  op.RequireRank(0, 3, kMaxRank);
  const auto p = static_cast<double>(op.Int("p", 2));
  const Window window =
      ParseWindow(op, std::span(op.shape(0)).subspan(2), op.Get<Ints>("kernel_shape"));
  // The mean over the whole window, once the padding covers what ceil_mode adds.
  Ints pads = window.Each(&WindowAxis::pad_before);
  for (const WindowAxis& axis : window.axes) {
    pads.push_back(
        std::max<int64_t>(axis.Position(axis.output - 1, axis.kernel - 1) + 1 - axis.input, 0));
  }
  const Ints kernel = window.Each(&WindowAxis::kernel);
  const Ref mean = Apply("AveragePool", {Power(Apply("Abs", {op[0]}), p)},
                         {{"kernel_shape", kernel},
                          {"pads", pads},
                          {"count_include_pad", 1},
                          {"strides", window.Each(&WindowAxis::stride)},
                          {"dilations", window.Each(&WindowAxis::dilation)}});
  op.Return(Power(mean * static_cast<double>(Product(kernel)), 1 / p));
}

void GlobalLpPool(Expander& op) {
  const auto p = static_cast<double>(op.Int("p", 2));
  op.Return(Power(Reduce("ReduceSum", Power(Apply("Abs", {op[0]}), p), SpatialAxes(op)), 1 / p));
}

// The indices count within the size that the window implies, and output_shape only adds a border.
void MaxUnpool(Expander& op) {
  op.RequireRank(0, 3, kMaxRank);
  const Window window =
      ParseTransposedWindow(op, std::span(op.shape(0)).subspan(2), op.Get<Ints>("kernel_shape"));
  Shape shape = window.Each(&WindowAxis::input);
  shape.insert(shape.begin(), op.shape(0).begin(), op.shape(0).begin() + 2);
  CheckShape(shape);
  const Ref zeros = Expand(Scalar(op[0], 0), {Product(shape)});
  const Ref unpooled =
      Reshape(Apply("ScatterElements", {zeros, Reshape(op[1], {-1}), Reshape(op[0], {-1})}), shape);
  if (!op.has(2)) return op.Return(unpooled);

  const Shape wanted = op.IntsOf(2);
  op.RequireShape(2, {op.rank(0)});
  CheckShape(wanted);
  Ints pads(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) pads.push_back(wanted[axis] - shape[axis]);
  op.Return(Apply("Pad", {unpooled, List(unpooled, pads)}));
}

}  // namespace

void AddPools(Registry& registry) {
  registry.Add({.name = "MaxPool",
                .types = kFloats | DTypeSet{DType::kInt8, DType::kUint8},
                .rule = MaxPoolRule,
                .stock = MakePool,
                .widens = true});
  registry.Add({.name = "AveragePool",
                .types = kFloats,
                .rule = AveragePoolRule,
                .stock = MakePool,
                .widens = true});
  registry.Add({.name = "LpPool",
                .types = kFloats,
                .composite = LpPool,
                .computed_by = "AveragePool",
                .widens = true});
  registry.Add({.name = "GlobalAveragePool", .types = kFloats, .composite = [](Expander& op) {
                  op.Return(Reduce("ReduceMean", op[0], SpatialAxes(op)));
                }});
  registry.Add({.name = "GlobalMaxPool", .types = kFloats, .composite = [](Expander& op) {
                  op.Return(Reduce("ReduceMax", op[0], SpatialAxes(op)));
                }});
  registry.Add(
      {.name = "GlobalLpPool", .types = kFloats, .composite = GlobalLpPool, .widens = true});
  registry.Add({.name = "MaxUnpool",
                .inputs = {2, 3},
                .types = kFloats,
                .composite = MaxUnpool,
                .value_inputs = {2}});
}

}  // namespace sluice
