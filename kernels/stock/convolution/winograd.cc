// 3x3 convolution by Winograd's method: transform tiles of the image, do 36 matrix products, and
// transform back.

#include <algorithm>

#include "core/tensor/storage.h"
#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/convolution/winograd_transforms.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"

namespace sluice {
namespace {

constexpr int64_t kChannelUnit = 16;  // The widest vector.

// Each batch reads all the weights, so it needs rows enough to hide that; its planes should stay
// in the second-level cache.
constexpr int64_t kFewestBatchTiles = 2 * GemmLoops::kTileRows;
constexpr int64_t kMostBatchTiles = 5 * GemmLoops::kTileRows;

constexpr Cost kTransformChannel = {.cycles = 20};  // Of one tile.
constexpr double kCyclesPerWeight = 0.5;            // They are too many for the caches.

// Its weights take four times the memory, so it must win clearly: by a tenth, and by as much again
// as its own time where they take this much for each tile that they serve.
constexpr double kLeastWin = 1.1;
constexpr double kDearBytesPerTile = 6 << 20;

int64_t TilesAlong(const WindowAxis& axis) { return CeilDiv(axis.output, kWinogradOutputs); }

int64_t CountTiles(const ops::Conv& conv) {
  return conv.image.shape()[0] * TilesAlong(conv.window.axes[0]) * TilesAlong(conv.window.axes[1]);
}

Cost ProductCost(int64_t tiles, int64_t inputs, int64_t outputs) {
  const auto weights = static_cast<double>(inputs * outputs);
  return GemmCost(DType::kFloat32, 2 * weights * static_cast<double>(tiles), 0) +
         Cost{.cycles = kCyclesPerWeight * weights};
}

// Each plane is a matrix [inputs, outputs] in panels.
std::shared_ptr<const std::byte> PackPlanes(KernelBuilder& builder, const ops::Conv& conv,
                                            const Panels& panels) {
  const int64_t plane = panels.bytes() / 9 / SizeOf(panels.dtype());
  const int64_t panel = panels.panel_bytes() / 9 / SizeOf(panels.dtype());
  const int64_t depth = 9 * conv.weights.shape()[1];
  const PanelWidener widener(panels.dtype(), conv.steps, conv.weights.shape()[0]);
  const auto pack = [&](const Tensor& plain, std::byte* packed, Team& team) {
    const Tensor stored = NewTensor(panels.dtype(), {9 * plane});
    const Tensor wide = NewTensor(DType::kFloat32, {9 * panel});
    Packer(panels).Pack(plain.data<std::byte>(), stored.data<std::byte>(), team);
    for (int64_t at = 0; at < plane; at += panel) {
      const std::byte* taps = stored.data<std::byte>() + at / panel * panels.panel_bytes();
      if (conv.steps.scale) widener.Widen(taps, depth, 9 * at / depth, wide.data<float>());
      TransformWeights(conv.steps.scale ? wide.data<float>() : reinterpret_cast<const float*>(taps),
                       panel, {reinterpret_cast<float*>(packed) + at, plane});
    }
  };
  // Nodes may read the same bytes with different scales.
  std::string format = absl::StrCat(panels.format(), " for Winograd");
  for (const Operand steps : {conv.steps.scale, conv.steps.zero_point})
    absl::StrAppend(&format, " ", steps ? reinterpret_cast<uintptr_t>(steps.values().data()) : 0);
  return builder.Packed(conv.weights, {format, kWinogradPlanes * plane * 4, pack});
}

class Winograd {
 public:
  // The image and the output are channels-last.
  Winograd(const ops::Conv& conv, Input image, const EpilogueInputs& epilogue,
           KernelBuilder& builder);

  // Throws NeedsExactRun if any sum is not finite.
  void Run(const Call& call) const;

 private:
  // Floats from one plane of a batch to the next.
  int64_t PlaneStep(int64_t channels) const;

  void RunBatch(const Call& call, int64_t first, int64_t count, float* scratch) const;

  Input image_;
  EpilogueInputs epilogue_;
  WindowAxis down_;
  WindowAxis across_;
  int64_t inputs_;
  int64_t outputs_;
  Clamp clamp_;
  ArrayFunction activation_;
  GemmLoops loops_;
  int64_t tiles_;
  int64_t batch_tiles_;  // How many go through the three steps together.
  int threads_;          // How many batches run at once. With one, the threads share each step.
  int64_t scratch_;
  int64_t plane_bytes_;  // Of the weights.
  std::shared_ptr<const std::byte> weights_;
};

Winograd::Winograd(const ops::Conv& conv, Input image, const EpilogueInputs& epilogue,
                   KernelBuilder& builder)
    : image_(image),
      epilogue_(epilogue),
      down_(conv.window.axes[0]),
      across_(conv.window.axes[1]),
      inputs_(conv.weights.shape()[1]),
      outputs_(conv.weights.shape()[0]),
      clamp_(conv.epilogue.clamp.value_or(Clamp())),
      activation_(conv.epilogue.activation),
      loops_(FindGemmLoops(DType::kFloat32)),
      tiles_(CountTiles(conv)) {
  const int threads = builder.team().WidthFor(builder.work());
  threads_ = tiles_ >= threads * kFewestBatchTiles ? threads : 1;
  batch_tiles_ = CeilDiv(tiles_, RoundUp(CeilDiv(tiles_, kMostBatchTiles), threads_));
  scratch_ = builder.ReserveScratch(threads_ * kWinogradPlanes *
                                    (PlaneStep(inputs_) + PlaneStep(outputs_)) * 4);

  const Panels panels(ConvMatrices(builder.layout(conv.weights), 1), 1);
  plane_bytes_ = panels.bytes() / 9 / SizeOf(panels.dtype()) * 4;
  weights_ = PackPlanes(builder, conv, panels);
}

// An odd number of cache lines, which spreads the planes over the cache's sets.
int64_t Winograd::PlaneStep(int64_t channels) const {
  return (batch_tiles_ * channels / 16 | 1) * 16;
}

void Winograd::Run(const Call& call) const {
  const int64_t batches = CeilDiv(tiles_, batch_tiles_);
  call.team.ForEach(batches, threads_, [&](int64_t batch, int thread) {
    const int64_t first = tiles_ * batch / batches;
    RunBatch(call, first, tiles_ * (batch + 1) / batches - first,
             reinterpret_cast<float*>(call.scratch + scratch_) +
                 thread * kWinogradPlanes * (PlaneStep(inputs_) + PlaneStep(outputs_)));
  });
}

void Winograd::RunBatch(const Call& call, int64_t first, int64_t count, float* scratch) const {
  const Planes<float> pixels = {scratch, PlaneStep(inputs_)};
  const Planes<float> sums = {scratch + kWinogradPlanes * pixels.step, PlaneStep(outputs_)};
  const auto for_each_tile = [&](int64_t channels, const auto& body) {
    call.team.ParallelFor(
        count, kTransformChannel * static_cast<double>(channels), [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const int64_t line = (first + i) / TilesAlong(across_);
            body(i, line / TilesAlong(down_), line % TilesAlong(down_) * kWinogradOutputs,
                 (first + i) % TilesAlong(across_) * kWinogradOutputs);
          }
        });
  };

  for_each_tile(inputs_, [&](int64_t i, int64_t image, int64_t top, int64_t left) {
    TransformInput(
        {down_.input, across_.input, inputs_, top - down_.pad_before, left - across_.pad_before},
        call.input<float>(image_) + image * down_.input * across_.input * inputs_,
        {pixels.first + i * inputs_, pixels.step});
  });

  call.team.ParallelFor(
      kWinogradPlanes, ProductCost(count, inputs_, outputs_), [&](int64_t begin, int64_t end) {
        for (int64_t plane = begin; plane < end; ++plane) {
          MultiplyRows(loops_,
                       reinterpret_cast<const std::byte*>(pixels.first + plane * pixels.step),
                       inputs_ * 4, count,
                       {.depth = inputs_,
                        .panels = weights_.get() + plane * plane_bytes_,
                        .columns = outputs_,
                        .c = reinterpret_cast<std::byte*>(sums.first + plane * sums.step),
                        .c_step = outputs_});
        }
      });

  for_each_tile(outputs_, [&](int64_t i, int64_t image, int64_t top, int64_t left) {
    const int64_t start = image * down_.output * across_.output * outputs_;
    const auto* residual = call.input<float>(epilogue_.residual);
    if (!TransformOutput({down_.output, across_.output, outputs_, top, left},
                         {sums.first + i * outputs_, sums.step},
                         {call.input<float>(epilogue_.bias),
                          residual != nullptr ? residual + start : nullptr, clamp_},
                         call.output<float>() + start)) {
      throw NeedsExactRun();
    }
    const int64_t width = std::min(kWinogradOutputs, across_.output - left);
    for (int64_t y = top; activation_ && y < std::min(top + kWinogradOutputs, down_.output); ++y) {
      float* line = call.output<float>() + start + (y * across_.output + left) * outputs_;
      activation_(line, line, width * outputs_);
    }
  });
}

}  // namespace

Estimate EstimateWinograd(const ops::Conv& conv) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.input > 0;
  };
  const int64_t outputs = conv.weights.shape()[0];
  const int64_t inputs = conv.weights.shape()[1];
  if (Widened(conv.image.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  if (conv.groups != 1 || conv.window.axes.size() != 2 ||
      !std::ranges::all_of(conv.window.axes, suits)) {
    return Decline("it takes a plain 3x3 window over all the channels");
  }
  if (!conv.weights.is_constant()) return Decline("the weights are not constant");
  if (inputs == 0 || inputs % kChannelUnit != 0 || outputs % kChannelUnit != 0)
    return Decline("the channels do not fill whole vectors");

  const auto tiles = static_cast<double>(CountTiles(conv));
  const auto weights = static_cast<double>(kWinogradPlanes * inputs * outputs);
  const Load own = {.flops = 2 * weights * tiles,
                    .elements = tiles * static_cast<double>(kWinogradPlanes * (inputs + outputs)),
                    .weight_bytes = 4 * weights};
  Estimate estimate = EstimateConv(conv, own, DType::kFloat32);
  estimate.needs = Precision::kHigh;
  estimate.reluctance = kLeastWin + own.weight_bytes / tiles / kDearBytesPerTile;
  return estimate;
}

// The transforms would smear a NaN or an infinity over a whole tile, so an exact run is direct.
Kernel MakeWinograd(const ops::Conv& conv, KernelBuilder& builder) {
  const Input image = builder.Read(conv.image, ChannelsLast(DType::kFloat32, conv.image.shape()));
  const EpilogueInputs epilogue = ProduceImage(conv, builder);
  const Winograd fast(conv, image, epilogue, builder);
  return [fast, exact = DirectKernel(conv, image, epilogue, builder)](const Call& call) {
    call.exact ? exact(call) : fast.Run(call);
  };
}

}  // namespace sluice
