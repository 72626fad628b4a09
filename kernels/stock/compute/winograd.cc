#include "kernels/stock/compute/winograd.h"

#include <algorithm>

#include "core/tensor/storage.h"
#include "kernels/stock/compute/gemm.h"
#include "kernels/stock/compute/panels.h"

namespace sluice {
namespace {

constexpr int64_t kChannelUnit = 16;  // The widest vector.

// Each batch reads all the weights, so it needs rows enough to hide that; its planes should stay
// in the second-level cache.
constexpr int64_t kFewestBatchTiles = 2 * GemmLoops::kTileRows;
constexpr int64_t kMostBatchTiles = 5 * GemmLoops::kTileRows;

constexpr Cost kTransformChannel = {.cycles = 20};  // Of one tile.
constexpr double kCyclesPerWeight = 0.5;            // They are too many for the caches.

int64_t TilesAlong(const WindowAxis& axis) { return CeilDiv(axis.output, kWinogradOutputs); }

int64_t CountTiles(const Op& op, const Window& window) {
  return op.shape(0)[0] * TilesAlong(window.axes[0]) * TilesAlong(window.axes[1]);
}

Cost ProductCost(int64_t tiles, int64_t inputs, int64_t outputs) {
  const auto weights = static_cast<double>(inputs * outputs);
  return GemmCost(DType::kFloat32, 2 * weights * static_cast<double>(tiles), 0) +
         Cost{.cycles = kCyclesPerWeight * weights};
}

// Each plane is a matrix [inputs, outputs] in panels.
std::shared_ptr<const std::byte> PackPlanes(KernelBuilder& builder, const Panels& panels) {
  const int64_t plane = panels.bytes() / 9 / 4;
  const int64_t panel = panels.panel_bytes() / 9 / 4;
  const auto pack = [&](const Tensor& weights, std::byte* packed, Team& team) {
    const Tensor taps = NewTensor(DType::kFloat32, {9 * plane});
    Packer(panels).Pack(weights.data<std::byte>(), taps.data<std::byte>(), team);
    for (int64_t at = 0; at < plane; at += panel) {
      TransformWeights(taps.data<float>() + 9 * at, panel,
                       {reinterpret_cast<float*>(packed) + at, plane});
    }
  };
  return builder.Packed(
      1, {absl::StrCat(panels.format(), " for Winograd"), kWinogradPlanes * plane * 4, pack});
}

}  // namespace

bool Winograd::Supports(const Op& op, const Convolution& conv) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.input > 0;
  };
  return op.dtype(0) == DType::kFloat32 && op.operand(1).constant && op.size(1) > 0 &&
         conv.groups == 1 && conv.window.axes.size() == 2 &&
         std::ranges::all_of(conv.window.axes, suits) && op.shape(1)[0] % kChannelUnit == 0 &&
         op.shape(1)[1] % kChannelUnit == 0;
}

Cost Winograd::CostOf(const Op& op, const Window& window) {
  const int64_t tiles = CountTiles(op, window);
  const auto [outputs, inputs] = std::pair(op.shape(1)[0], op.shape(1)[1]);
  return ProductCost(tiles, inputs, outputs) * kWinogradPlanes +
         kTransformChannel * static_cast<double>(tiles) * static_cast<double>(inputs + outputs);
}

Winograd::Winograd(KernelBuilder& builder)
    : down_(builder.parameters<Convolution>().window.axes[0]),
      across_(builder.parameters<Convolution>().window.axes[1]),
      inputs_(builder.shape(1)[1]),
      outputs_(builder.shape(1)[0]),
      clamp_(builder.clamp().value_or(Clamp())),
      loops_(FindGemmLoops(DType::kFloat32)),
      tiles_(CountTiles(builder, builder.parameters<Convolution>().window)) {
  const int threads = builder.team().WidthFor(builder.analysis().cost);
  threads_ = tiles_ >= threads * kFewestBatchTiles ? threads : 1;
  batch_tiles_ = CeilDiv(tiles_, RoundUp(CeilDiv(tiles_, kMostBatchTiles), threads_));
  scratch_ = builder.ReserveScratch(threads_ * kWinogradPlanes *
                                    (PlaneStep(inputs_) + PlaneStep(outputs_)) * 4);

  const Panels panels = ConvPanels(builder.input(1), 1);
  plane_bytes_ = panels.bytes() / 9;
  weights_ = PackPlanes(builder, panels);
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
        call.input<float>(0) + image * down_.input * across_.input * inputs_,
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
    const auto* residual = call.input<float>(Epilogue::kResidual);
    if (!TransformOutput({down_.output, across_.output, outputs_, top, left},
                         {sums.first + i * outputs_, sums.step},
                         {call.input<float>(Epilogue::kBias),
                          residual != nullptr ? residual + start : nullptr, clamp_},
                         call.output<float>() + start)) {
      throw NeedsExactRun();
    }
  });
}

}  // namespace sluice
