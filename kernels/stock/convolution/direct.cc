// Convolution as a matrix product whose rows are read from the image in place.

#include <cstring>

#include "core/tensor/storage.h"
#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"

namespace sluice {
namespace {

// Copies images of any strides into a channels-last buffer, with a border of zeros.
class Padder {
 public:
  Padder(Layout source, Window window) : source_(std::move(source)), window_(std::move(window)) {
    Shape shape = {source_.shape[0], source_.shape[1]};
    for (const WindowAxis& axis : window_.axes) shape.push_back(axis.padded());
    CheckShape(shape);
    padded_ = ChannelsLast(source_.dtype, std::move(shape));
  }

  const Layout& padded() const { return padded_; }

  void Run(const std::byte* images, std::byte* target, Team& team) const {
    const int64_t line_bytes = padded_.shape.back() * padded_.shape[1] * SizeOf(padded_.dtype);
    if (line_bytes == 0) return;
    team.ParallelFor(BytesOf(padded_) / line_bytes, {.bytes = 2 * static_cast<double>(line_bytes)},
                     [&](int64_t begin, int64_t end) {
                       for (int64_t line = begin; line < end; ++line) {
                         PadLine(images, line,
                                 {target + line * line_bytes, static_cast<size_t>(line_bytes)});
                       }
                     });
  }

 private:
  void PadLine(const std::byte* images, int64_t line, std::span<std::byte> target) const {
    const int64_t element = SizeOf(source_.dtype);
    int64_t offset = 0;
    for (size_t i = window_.axes.size() - 1; i-- > 0;) {
      const WindowAxis& axis = window_.axes[i];
      const int64_t position = line % axis.padded() - axis.pad_before;
      if (position < 0 || position >= axis.input) return Zero(target);
      offset += position * source_.strides[i + 2];
      line /= axis.padded();
    }
    offset += line * source_.strides[0];

    const WindowAxis& last = window_.axes.back();
    const int64_t channels = source_.shape[1];
    const int64_t pixel = channels * element;
    Zero(target.first(last.pad_before * pixel));
    Zero(target.last(last.pad_after * pixel));
    CopyTile(element, {last.input, channels}, images + offset * element,
             {source_.strides.back() * element, source_.strides[1] * element},
             target.data() + last.pad_before * pixel, {pixel, element});
  }

  static void Zero(std::span<std::byte> bytes) { std::memset(bytes.data(), 0, bytes.size()); }

  Layout source_;
  Window window_;
  Layout padded_;
};

// `image` is channels-last and already padded.
GemmShape AsGemm(const ops::Conv& conv, const Layout& image, int64_t packed_group_bytes) {
  const Window& window = conv.window;
  const int64_t groups = conv.groups;
  const int64_t element = SizeOf(image.dtype);
  const int64_t outputs = conv.weights.shape()[0];
  GemmShape gemm = {.dtype = image.dtype,
                    .taps = {},
                    .depth = conv.weights.shape()[1],
                    .columns = outputs / groups,
                    .c_step = outputs,
                    .clamp = conv.epilogue.clamp};
  gemm.batches = {
      {groups,
       {gemm.depth * element, packed_group_bytes, gemm.columns * element, gemm.columns * element}}};

  Layout pixels = {image.dtype, {image.shape[0]}, {image.strides[0]}};
  Layout taps = {image.dtype};
  for (size_t i = 0; i < window.axes.size(); ++i) {
    pixels.shape.push_back(window.axes[i].output);
    pixels.strides.push_back(
        window.axes[i].output > 1 ? image.strides[i + 2] * window.axes[i].stride : 0);
    taps.shape.push_back(window.axes[i].kernel);
    taps.strides.push_back(
        window.axes[i].kernel > 1 ? image.strides[i + 2] * window.axes[i].dilation : 0);
  }
  gemm.rows = MakeLoopNest({&pixels, 1}, Iota(std::ssize(pixels.shape)));
  if (gemm.depth == 0) return gemm;

  // Taps that lie side by side are one longer tap, which matters when there are few channels.
  LoopNest tap_loops = MakeLoopNest({&taps, 1}, Iota(std::ssize(taps.shape)));
  if (!tap_loops.empty() && tap_loops[0].steps[0] == gemm.depth * element) {
    gemm.depth *= tap_loops[0].size;
    tap_loops.erase(tap_loops.begin());
  }
  CheckAllocation(CountIterations(tap_loops) * 8);
  gemm.taps.resize(CountIterations(tap_loops));
  Odometer at(tap_loops, 1, 0);
  for (int64_t& tap : gemm.taps) {
    tap = at.offset(0);
    at.Advance();
  }
  return gemm;
}

}  // namespace

// A group's outputs are computed in whole panels.
Cost CostOfDirect(const ops::Conv& conv) {
  const DType dtype = Widened(conv.image.dtype());
  const int64_t outputs = conv.weights.shape()[0] / conv.groups;
  const int64_t computed = RoundUp(outputs, conv.groups > 1 ? FindGemmLoops(dtype).panel_width : 1);
  return GemmCost(dtype, conv.flops * static_cast<double>(computed) / static_cast<double>(outputs),
                  static_cast<double>(conv.weights.size() * SizeOf(dtype)));
}

Kernel DirectKernel(const ops::Conv& conv, Input image, const EpilogueInputs& epilogue,
                    KernelBuilder& builder) {
  Padder padder(builder.layout(image), conv.window);
  const Layout& padded = padder.padded();
  const bool copies =
      padded.shape != conv.image.shape() || !SameOffsets(builder.layout(image), padded);
  const int64_t scratch = copies ? builder.ReserveScratch(BytesOf(padded)) : 0;
  const Panels panels = ConvPanels(builder.layout(conv.weights), conv.groups);
  Gemm gemm(AsGemm(conv, padded, panels.matrix_bytes()), builder.threads());
  return [image, epilogue, copies, scratch, padder = std::move(padder), gemm = std::move(gemm),
          weights = PackedInput(builder, conv.weights, panels)](const Call& call) {
    if (copies) padder.Run(call.input(image), call.scratch + scratch, call.team);
    gemm.Run({copies ? call.scratch + scratch : call.input(image), weights.Get(call), call.output(),
              call.input(epilogue.bias), call.input(epilogue.residual)},
             call.team);
  };
}

Kernel MakeDirect(const ops::Conv& conv, KernelBuilder& builder) {
  const Input image = builder.Read(conv.image);
  return DirectKernel(conv, image, ProduceImage(conv, builder), builder);
}

}  // namespace sluice
