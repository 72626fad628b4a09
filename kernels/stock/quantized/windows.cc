// Depthwise convolution and pooling of bytes, a vector of channels at a time.

#include <cstring>

#include "core/elementwise/copy.h"
#include "core/iterator/tile.h"
#include "core/tensor/storage.h"
#include "core/threading/per_thread.h"
#include "kernels/stock/quantized/families.h"
#include "kernels/stock/quantized/scaling.h"
#include "kernels/stock/quantized/tap_loops.h"
#include "kernels/stock/window/window_loops.h"

namespace sluice {
namespace {

constexpr double kSummedTapsPerCycle = 8;
constexpr double kComparedTapsPerCycle = 24;
constexpr int64_t kSumsPerRescale = 4096;  // They stay in the first-level cache.

// Cuts the output into runs of pixels that have the same taps on the image.
class RunWalker {
 public:
  RunWalker(Window window, const Shape& image)
      : window_(std::move(window)),
        channels_(image[1]),
        image_bytes_(Product(image, 1, image.size())),
        lines_per_image_(Product(window_.Each(&WindowAxis::output)) / across().output),
        lines_(image[0] * lines_per_image_),
        all_taps_(Product(window_.Each(&WindowAxis::kernel))),
        longest_(std::max<int64_t>(kSumsPerRescale / row() / 4 * 4, 4)) {}

  const Window& window() const { return window_; }
  int64_t channels() const { return channels_; }
  int64_t row() const { return RoundUp(channels_, TapLoops::kRowUnit); }
  int64_t filler_bytes() const { return across().input * channels_; }

  // The thread's own buffer, for the sums of any run.
  int32_t* Sums() const {
    return reinterpret_cast<int32_t*>(TileBuffer((longest_ * row() + Rescaling::kSlack) * 4));
  }

  // Calls body(run, its first pixel). With a `filler`, a run has every tap, and those in the
  // padding point there. Without, it has only those on the image.
  void ForEach(const std::byte* images, const std::byte* filler, const Cost& work, Team& team,
               absl::FunctionRef<void(const TapRun&, int64_t)> body) const {
    team.ParallelFor(lines_, work * (1 / static_cast<double>(lines_)),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t line = begin; line < end; ++line)
                         WalkLine(images, filler, line, body);
                     });
  }

 private:
  const WindowAxis& across() const { return window_.axes.back(); }

  void WalkLine(const std::byte* images, const std::byte* filler, int64_t line,
                absl::FunctionRef<void(const TapRun&, int64_t)> body) const {
    auto& sources = PerThread<std::vector<WindowLine>, struct ForSources>();
    auto& taps = PerThread<std::vector<const std::byte*>, struct ForTaps>();
    const WindowAxis& axis = across();
    FindWindowLines(window_, line % lines_per_image_, sources);
    const std::byte* image = images + line / lines_per_image_ * image_bytes_;
    const int64_t last_inside = axis.input - axis.extent() + axis.pad_before;
    for (int64_t at = 0; at < axis.output;) {
      const auto [first, last] = axis.Taps(at);
      const int64_t pixels =
          last - first < axis.kernel
              ? 1
              : std::min({last_inside / axis.stride + 1 - at, axis.output - at, longest_});
      taps.assign(filler != nullptr ? all_taps_ : std::ssize(sources) * (last - first), filler);
      int64_t next = 0;
      for (const WindowLine& source : sources) {
        for (int64_t tap = first; tap < last; ++tap) {
          taps[filler != nullptr ? source.tap + tap : next++] =
              image + (source.pixel + axis.Position(at, tap)) * channels_;
        }
      }
      body({taps, pixels, pixels > 1 ? axis.stride * channels_ : 0, channels_},
           line * axis.output + at);
      at += pixels;
    }
  }

  Window window_;
  int64_t channels_;
  int64_t image_bytes_;
  int64_t lines_per_image_;
  int64_t lines_;
  int64_t all_taps_;
  int64_t longest_;
};

Layout ImageOfBytes(Operand image) { return ChannelsLast(image.dtype(), image.shape()); }

void ProduceChannelsLast(const Outputs& outputs, KernelBuilder& builder) {
  builder.Produce(ChannelsLast(outputs[0].dtype, outputs[0].shape));
}

Estimate EstimateDepthwise(const ops::QuantizedConv& op) {
  const ops::Conv& conv = op.product;
  const Operand zero = op.right.zero_point;
  if (!conv.is_depthwise()) return Decline("a filter sees several channels");
  if (!conv.weights.is_constant() || (zero && !zero.is_constant()))
    return Decline("the weights are not constant");
  if (const std::string_view why = op.WhyNotScaled(conv.groups); !why.empty()) return Decline(why);
  return {.load = Load{op.flops, static_cast<double>(Product(op.outputs[0].shape))},
          .precision = "int8"};
}

// A row for each tap, less the zero points, and a last one with their totals.
std::shared_ptr<const std::byte> PackCentred(const ops::QuantizedConv& op, int64_t row,
                                             KernelBuilder& builder) {
  const int64_t channels = op.product.groups;
  const int64_t taps = op.product.weights.size() / channels;
  std::vector<int32_t> zeros = {0};
  if (op.right.zero_point) zeros = ValuesAs<int32_t>(op.right.zero_point.values());
  const auto pack = [&](const Tensor& weights, std::byte* packed, Team&) {
    const std::vector<int32_t> values = ValuesAs<int32_t>(weights);
    const std::span rows(reinterpret_cast<uint32_t*>(packed), (taps + 1) * row);
    std::ranges::fill(rows, 0);
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int32_t weight = values[channel * taps + tap] - zeros[channel % zeros.size()];
        rows[tap * row + channel] = static_cast<uint16_t>(weight);
        rows[taps * row + channel] += weight;
      }
    }
  };
  std::string format = "by tap, less ";
  format.append(reinterpret_cast<const char*>(zeros.data()), zeros.size() * 4);
  return builder.Packed(op.product.weights, {std::move(format), (taps + 1) * row * 4, pack});
}

class Depthwise {
 public:
  Depthwise(const ops::QuantizedConv& op, KernelBuilder& builder)
      : walker_(op.product.window, op.product.image.shape()),
        source_(op.product.image, op.left, ImageOfBytes(op.product.image), builder),
        scaling_(op.right.scale, op.product.epilogue, op.result, walker_.channels(), builder),
        weights_(PackCentred(op, walker_.row(), builder)),
        taps_(op.product.weights.size() / walker_.channels()),
        starts_(builder.ReserveScratch(walker_.row() * 4)),
        filler_(builder.ReserveScratch(walker_.filler_bytes() + walker_.channels())),
        work_(builder.work()),
        loops_(FindTapLoops(op.product.image.dtype())) {}

  void operator()(const Call& call) const {
    const ByteSource::Bytes image = source_.Get(call);
    const int64_t channels = walker_.channels();
    const int64_t row = walker_.row();
    const auto* weights = reinterpret_cast<const int32_t*>(weights_.get());
    auto* starts = reinterpret_cast<int32_t*>(call.scratch + starts_);
    const int32_t* bias = scaling_.integer_bias(call);
    for (int64_t channel = 0; channel < row; ++channel) {
      const int64_t added = bias != nullptr && channel < channels ? bias[channel] : 0;
      starts[channel] =
          static_cast<int32_t>(added - int64_t{image.steps.zero} * weights[taps_ * row + channel]);
    }
    std::byte* filler = call.scratch + filler_;
    std::memset(filler, image.steps.zero, walker_.filler_bytes() + channels);

    const Rescaling rescaling = scaling_.Prepare(call, image.steps.scale);
    walker_.ForEach(image.values, filler, work_, call.team, [&](const TapRun& run, int64_t pixel) {
      int32_t* sums = walker_.Sums();
      loops_.sum(run, starts, weights, sums);
      rounding_.rescale(rescaling, {sums, row, run.pixels, channels, 0, pixel * channels});
    });
  }

 private:
  RunWalker walker_;
  ByteSource source_;
  Scaling scaling_;
  std::shared_ptr<const std::byte> weights_;
  int64_t taps_;
  int64_t starts_;
  int64_t filler_;
  Cost work_;
  TapLoops loops_;
  RoundingLoops rounding_ = FindRoundingLoops();
};

Kernel MakeDepthwise(const ops::QuantizedConv& op, KernelBuilder& builder) {
  ProduceChannelsLast(op.outputs, builder);
  return Depthwise(op, builder);
}

Estimate EstimateAverage(const ops::QuantizedAverage& op) {
  const int64_t taps = Product(op.pool.window.Each(&WindowAxis::kernel));
  if (taps == 0 || taps > std::numeric_limits<int32_t>::max() / 255)
    return Decline("the window is empty, or its sum could overflow");
  return {.work = {.cycles = op.pool.taps() / kSummedTapsPerCycle}, .precision = "int8"};
}

Kernel MakeAverage(const ops::QuantizedAverage& op, KernelBuilder& builder) {
  ProduceChannelsLast(op.outputs, builder);
  const Operand image = op.pool.image;
  return [walker = RunWalker(op.pool.window, image.shape()),
          source = ByteSource(image, op.source, ImageOfBytes(image), builder),
          result = StepsInput(op.result, op.outputs[0].dtype, builder),
          with_padding = op.pool.kind == PoolKind::kAverageWithPadding, work = builder.work(),
          loops = FindTapLoops(image.dtype()), rounding = FindRoundingLoops()](const Call& call) {
    const ByteSource::Bytes bytes = source.Get(call);
    const Steps steps = result.Get(call);
    const int64_t channels = walker.channels();
    const int64_t row = walker.row();
    walker.ForEach(bytes.values, nullptr, work, call.team, [&](const TapRun& run, int64_t pixel) {
      auto& starts = PerThread<std::vector<int32_t>, struct ForStarts>();
      auto& factors = PerThread<std::vector<float>, struct ForFactors>();
      auto& addends = PerThread<std::vector<float>, struct ForAddends>();
      const int64_t taps = std::ssize(run.taps);
      const int64_t divisor = with_padding ? TapsWithinPadding(walker.window(), pixel) : taps;
      starts.assign(row, static_cast<int32_t>(-taps * bytes.steps.zero));
      factors.assign(row + Rescaling::kSlack,
                     bytes.steps.scale / steps.scale / static_cast<float>(divisor));
      addends.resize(factors.size());
      int32_t* sums = walker.Sums();
      loops.sum(run, starts.data(), nullptr, sums);
      rounding.rescale({.factors = factors.data(),
                        .addends = addends.data(),
                        .result = steps,
                        .output = call.output(),
                        .row_step = channels},
                       {sums, row, run.pixels, channels, 0, pixel * channels});
    });
  };
}

Estimate EstimateMaximum(const ops::Pool& pool) {
  if (!kBytes.contains(pool.image.dtype())) return Decline("it takes 8-bit images");
  if (pool.outputs.size() > 1) return Decline("it gives no indices");
  return {.work = {.cycles = pool.taps() / kComparedTapsPerCycle}, .precision = "int8"};
}

Kernel MakeMaximum(const ops::Pool& pool, KernelBuilder& builder) {
  ProduceChannelsLast(pool.outputs, builder);
  return [walker = RunWalker(pool.window, pool.image.shape()),
          image = builder.Read(pool.image, ImageOfBytes(pool.image)), work = builder.work(),
          loops = FindTapLoops(pool.image.dtype())](const Call& call) {
    walker.ForEach(call.input(image), nullptr, work, call.team,
                   [&](const TapRun& run, int64_t pixel) {
                     loops.maximum(run, call.output() + pixel * run.channels);
                   });
  };
}

}  // namespace

void OfferQuantizedWindows(Backend& backend) {
  backend.Offer<ops::QuantizedConv>({.name = "8-bit depthwise convolution",
                                     .estimate = EstimateDepthwise,
                                     .make = MakeDepthwise});
  backend.Offer<ops::QuantizedAverage>(
      {.name = "8-bit average pool", .estimate = EstimateAverage, .make = MakeAverage});
  backend.Offer<ops::Pool>({.name = "8-bit max pool",
                            .estimate = EstimateMaximum,
                            .make = MakeMaximum,
                            .traits = {.ops = {"MaxPool"}}});
}

}  // namespace sluice
