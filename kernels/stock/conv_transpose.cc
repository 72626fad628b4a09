// ConvTranspose and Col2Im, which add each input pixel's patch into a larger image.

#include "core/elementwise/formula_loop.h"
#include "core/tensor/storage.h"
#include "kernels/geometry/epilogue.h"
#include "kernels/geometry/window.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/compute/gemm.h"
#include "kernels/stock/compute/panels.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

// Adds patches, [images, channels, taps, pixels] with any strides, into a dense image. One tap at
// a time that is a strided addition in which no two elements meet.
class PatchAdder {
 public:
  PatchAdder(const Window& window, const Layout& patches, const Layout& image) {
    const Ints kernel = window.Each(&WindowAxis::kernel);
    CheckAllocation(Product(kernel) * 1024);
    Layout grid = {patches.dtype, image.shape, image.strides};
    grid.strides[0] = patches.strides[0];
    grid.strides[1] = patches.strides[1];
    int64_t step = patches.strides[3];
    for (size_t i = kernel.size(); i-- > 0; step *= window.axes[i].output) {
      grid.shape[i + 2] = window.axes[i].output;
      grid.strides[i + 2] = step;
    }
    for (int64_t tap = 0; tap < Product(kernel); ++tap)
      AddTap(window, tap, {grid, tap * patches.strides[2]}, {image});
  }

  void Run(const std::byte* patches, std::byte* image, Team& team) const {
    for (const Tap& tap : taps_) {
      tap.add.Run(std::array<const void*, 2>{image + tap.target, patches + tap.source},
                  image + tap.target, team);
    }
  }

 private:
  struct Tap {
    FormulaLoop add;
    int64_t source;
    int64_t target;
  };

  void AddTap(const Window& window, int64_t tap, View source, View target) {
    for (int64_t i = std::ssize(window.axes); i-- > 0; tap /= window.axes[i].kernel) {
      const WindowAxis& axis = window.axes[i];
      const int64_t origin = axis.Position(0, tap % axis.kernel);
      const int64_t first = CeilDiv(std::max<int64_t>(-origin, 0), axis.stride);
      const int64_t last =
          std::min(axis.output, CeilDiv(std::max<int64_t>(axis.input - origin, 0), axis.stride));
      if (first >= last) return;
      SliceAxis(source, i + 2, first, last, 1);
      SliceAxis(target, i + 2, origin + first * axis.stride, origin + (last - 1) * axis.stride + 1,
                axis.stride);
    }
    const DType dtype = source.layout.dtype;
    taps_.push_back({FormulaLoop(FormulaOf("Add", {dtype, dtype}),
                         std::array{target.layout, target.layout, source.layout}),
                     source.offset * SizeOf(dtype), target.offset * SizeOf(dtype)});
  }

  std::vector<Tap> taps_;
};

constexpr int64_t kZero = 0;  // In every type.

Analysis ConvTransposeRule(const Op& op) {
  op.RequireRank(0, 3, kMaxRank - 2);
  op.RequireRank(1, op.rank(0));
  op.RequireType(1, {op.dtype(0)});
  const Shape& x = op.shape(0);
  const Shape& w = op.shape(1);
  const int64_t groups = op.Int("group", 1);
  Require(groups > 0 && w[0] > 0 && w[0] == x[1] && w[0] % groups == 0, "the weights ", Dims{w},
          " do not suit ", x[1], " input channels in ", groups, " groups");
  const Ints kernel(w.begin() + 2, w.end());
  Require(op.Get("kernel_shape", kernel) == kernel, "kernel_shape disagrees with the weights ",
          Dims{w});
  if (op.has(2)) {
    op.RequireType(2, {op.dtype(0)});
    op.RequireShape(2, {w[1] * groups});
  }
  const Convolution conv = {ParseTransposedWindow(op, std::span(x).subspan(2), kernel), groups};
  Shape shape = conv.window.Each(&WindowAxis::input);
  shape.insert(shape.begin(), {x[0], w[1] * groups});
  Analysis analysis = {.outputs = {{op.dtype(0), std::move(shape)}}, .parameters = conv};
  analysis.flops =
      2 * static_cast<double>(op.size(0)) * static_cast<double>(Product(w, 1, w.size()));
  analysis.cost =
      GemmCost(op.dtype(0), analysis.flops, static_cast<double>(BytesOf(op.dtype(1), w)));
  analysis.cost.bytes += 8 * analysis.flops / static_cast<double>(x[1]);  // The patches.
  return analysis;
}

// A matrix [input channels, output channels] for each group and tap.
Panels PanelsByTap(const Layout& weights, int64_t groups) {
  Ints order = AxesFrom(3, std::ssize(weights.shape) + 1);
  order.insert(order.begin(), 0);
  order.insert(order.end(), {1, 2});
  return {Permuted(InGroups(weights, groups), order), order.size() - 2};
}

// For each tap, a matrix product gives every pixel's contribution to all the channels.
Kernel MakeConvTranspose(KernelBuilder& builder) {
  const auto& [window, groups] = builder.parameters<Convolution>();
  const DType dtype = builder.dtype(0);
  const int64_t element = SizeOf(dtype);
  builder.Demand(0, ChannelsLast(dtype, builder.shape(0)));
  builder.Produce(ChannelsLast(dtype, builder.result().shape));
  DemandEpilogueInputs(builder);

  const int64_t images = builder.shape(0)[0];
  const int64_t inputs = builder.shape(0)[1];
  const int64_t outputs = builder.result().shape[1];
  const int64_t taps = Product(window.Each(&WindowAxis::kernel));
  const int64_t pixels = Product(window.Each(&WindowAxis::output));
  const Shape patch_shape = {images, outputs, taps, pixels};
  CheckShape(patch_shape);
  const Layout patches = Ordered(dtype, patch_shape, Ints{2, 0, 3, 1});
  const int64_t scratch = builder.ReserveScratch(BytesOf(patches));

  const Panels panels = PanelsByTap(builder.input(1), groups);
  GemmShape shape = {.dtype = dtype,
                     .rows = {{images * pixels, {inputs * element}}},
                     .depth = inputs / groups,
                     .columns = outputs / groups,
                     .c_step = outputs};
  shape.batches = {
      {taps, {0, panels.matrix_bytes(), patches.strides[2] * element, 0}},
      {groups, {shape.depth * element, taps * panels.matrix_bytes(), shape.columns * element, 0}}};
  Layout bias = {dtype, builder.result().shape, Strides(builder.rank(0))};
  bias.strides[1] = builder.has(Epilogue::kBias) ? 1 : 0;

  return [scratch, empty = pixels == 0, gemm = Gemm(std::move(shape), builder.threads()),
          weights = PackedInput(builder, 1, panels), fill = FormulaLoop(bias, builder.output()),
          adder = PatchAdder(window, patches, builder.output())](const Call& call) {
    const void* start = call.input(Epilogue::kBias);
    fill.Run(start != nullptr ? start : &kZero, call.output(), call.team);
    if (!empty) gemm.Run({call.input(0), weights.Get(call), call.scratch + scratch}, call.team);
    adder.Run(call.scratch + scratch, call.output(), call.team);
  };
}

Analysis Col2ImRule(const Op& op) {
  op.RequireRank(0, 3);
  const Ints image = op.IntsOf(1);
  const Ints block = op.IntsOf(2);
  Require(!image.empty(), "image_shape is empty");
  const Window window = ParseWindow(op, image, block);
  const auto [images, rows, pixels] = std::array{op.shape(0)[0], op.shape(0)[1], op.shape(0)[2]};
  const int64_t taps = Product(block);
  Require(rows % taps == 0 && pixels == Product(window.OutputShape(1, 1)), "the input ",
          Dims{op.shape(0)}, " does not hold the blocks ", Dims{block}, " of an image ",
          Dims{image});

  Shape shape = image;
  shape.insert(shape.begin(), {images, rows / taps});
  CheckShape(shape);
  const Layout output = Contiguous(op.dtype(0), shape);
  const auto kernel =
      [adder =
           PatchAdder(window, Contiguous(op.dtype(0), {images, rows / taps, taps, pixels}), output),
       fill = FormulaLoop(Broadcast({output.dtype}, shape), output)](const Call& call) {
        fill.Run(&kZero, call.output(), call.team);
        adder.Run(call.input(0), call.output(), call.team);
      };
  return {.outputs = {{op.dtype(0), shape}}, .kernel = kernel};
}

}  // namespace

void AddConvTranspose(Registry& registry) {
  registry.Add({.name = "ConvTranspose",
                .inputs = {2, 3},
                .types = kFloats,
                .rule = ConvTransposeRule,
                .stock = MakeConvTranspose,
                .widens = true});
  registry.Add({.name = "Col2Im",
                .inputs = {3},
                .types = kNumbers,
                .rule = Col2ImRule,
                .value_inputs = {1, 2},
                .widens = true});
}

}  // namespace sluice
