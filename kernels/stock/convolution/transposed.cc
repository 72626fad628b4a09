// ConvTranspose and Col2Im, which add each input pixel's patch into a larger image.

#include "core/elementwise/formula_loop.h"
#include "core/ops/compose.h"
#include "core/tensor/storage.h"
#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"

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

// A matrix [input channels, output channels] for each group and tap.
Panels PanelsByTap(const Layout& weights, int64_t groups) {
  Ints order = AxesFrom(3, std::ssize(weights.shape) + 1);
  order.insert(order.begin(), 0);
  order.insert(order.end(), {1, 2});
  return {Permuted(InGroups(weights, groups), order), order.size() - 2};
}

}  // namespace

Estimate EstimateTransposed(const ops::ConvTranspose& conv) {
  const DType dtype = Widened(conv.image.dtype());
  const auto channels = static_cast<double>(std::max<int64_t>(conv.image.shape()[1], 1));
  return {.load = Load{.flops = conv.flops * static_cast<double>(SizeOf(dtype)) / 4,
                       .elements = conv.flops / channels,  // Each product is added to the image.
                       .weight_bytes = static_cast<double>(conv.weights.size() * SizeOf(dtype))}};
}

// For each tap, a matrix product gives every pixel's contribution to all the channels.
Kernel MakeTransposed(const ops::ConvTranspose& conv, KernelBuilder& builder) {
  const Window& window = conv.window;
  const int64_t groups = conv.groups;
  const DType dtype = builder.dtype(conv.image);
  const int64_t element = SizeOf(dtype);
  const Input image = builder.Read(conv.image, ChannelsLast(dtype, conv.image.shape()));
  const Input bias = builder.ReadContiguous(conv.epilogue.bias);
  builder.Produce(ChannelsLast(dtype, conv.outputs[0].shape));

  Layout biases = {dtype, builder.output().shape, Strides(conv.image.rank())};
  biases.strides[1] = bias ? 1 : 0;
  auto fill = [bias, loop = FormulaLoop(biases, builder.output())](const Call& call) {
    loop.Run(bias ? call.input<void>(bias) : &kZero, call.output(), call.team);
  };
  if (conv.image.size() == 0) return fill;

  const int64_t images = conv.image.shape()[0];
  const int64_t inputs = conv.image.shape()[1];
  const int64_t outputs = builder.output().shape[1];
  const int64_t taps = Product(window.Each(&WindowAxis::kernel));
  const int64_t pixels = Product(window.Each(&WindowAxis::output));
  const Shape patch_shape = {images, outputs, taps, pixels};
  CheckShape(patch_shape);
  const Layout patches = Ordered(dtype, patch_shape, Ints{2, 0, 3, 1});
  const int64_t scratch = builder.ReserveScratch(BytesOf(patches));

  const Panels panels = PanelsByTap(builder.layout(conv.weights), groups);
  GemmShape shape = {.dtype = dtype,
                     .rows = {{images * pixels, {inputs * element}}},
                     .depth = inputs / groups,
                     .columns = outputs / groups,
                     .c_step = outputs};
  shape.batches = {
      {taps, {0, panels.matrix_bytes(), patches.strides[2], 0}},
      {groups, {shape.depth * element, taps * panels.matrix_bytes(), shape.columns, 0}}};

  return [image, scratch, fill, gemm = Gemm(std::move(shape), builder.threads()),
          weights = PackedInput(builder, conv.weights, panels),
          adder = PatchAdder(window, patches, builder.output())](const Call& call) {
    fill(call);
    gemm.Run({call.input(image), weights.Get(call), call.scratch + scratch}, call.team);
    adder.Run(call.scratch + scratch, call.output(), call.team);
  };
}

Kernel MakeCol2Im(const ops::Col2Im& op, KernelBuilder& builder) {
  const Layout& image = builder.output();
  const int64_t taps = Product(op.window.Each(&WindowAxis::kernel));
  const Layout patches =
      Contiguous(image.dtype, {image.shape[0], image.shape[1], taps, op.blocks.shape()[2]});
  return [adder = PatchAdder(op.window, patches, image),
          fill = FormulaLoop(Broadcast({image.dtype}, image.shape), image),
          blocks = builder.ReadContiguous(op.blocks)](const Call& call) {
    fill.Run(&kZero, call.output(), call.team);
    adder.Run(call.input(blocks), call.output(), call.team);
  };
}

}  // namespace sluice
