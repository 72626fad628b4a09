// Convolution of any rank. The direct kernel is a matrix product whose rows are read from the image
// in place.

#include <cstring>

#include "core/tensor/storage.h"
#include "kernels/geometry/epilogue.h"
#include "kernels/geometry/window.h"
#include "kernels/stock/compute/gemm.h"
#include "kernels/stock/compute/panels.h"
#include "kernels/stock/compute/window_loops.h"
#include "kernels/stock/compute/winograd.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

bool IsDepthwise(const Op& op, const Convolution& conv) {
  return op.dtype(0) == DType::kFloat32 && conv.groups > 1 && op.shape(1)[1] == 1 &&
         op.shape(1)[0] == conv.groups;
}

double FlopsOf(const Op& op, const Convolution& conv) {
  const Shape pixels = conv.window.OutputShape(op.shape(0)[0], 1);
  return 2 * static_cast<double>(Product(pixels)) * static_cast<double>(op.size(1));
}

Cost DirectCost(const Op& op, const Convolution& conv) {
  if (IsDepthwise(op, conv)) {
    return {.cycles = FlopsOf(op, conv) / 2 /
                      (IsPlain3x3(conv.window, conv.groups) ? kTapsPerCycleIn3x3 : kTapsPerCycle)};
  }
  // A group's outputs are computed in whole panels.
  const int64_t outputs = std::max<int64_t>(op.shape(1)[0] / conv.groups, 1);
  const int64_t computed =
      RoundUp(outputs, conv.groups > 1 ? FindGemmLoops(op.dtype(0)).panel_width : 1);
  return GemmCost(op.dtype(0),
                  FlopsOf(op, conv) * static_cast<double>(computed) / static_cast<double>(outputs),
                  static_cast<double>(BytesOf(op.dtype(1), op.shape(1))));
}

struct Method {
  bool winograd = false;
  Cost cost;
};

Method ChooseMethod(const Op& op, const Convolution& conv) {
  const Method direct = {.cost = DirectCost(op, conv)};
  if (op.Has(kRunsOnce) || !Winograd::Supports(op, conv)) return direct;
  const Method winograd = {true, Winograd::CostOf(op, conv.window)};
  // It must win clearly, as its weights take four times the memory.
  return winograd.cost.nanoseconds() < 0.8 * direct.cost.nanoseconds() ? winograd : direct;
}

Analysis ConvRule(const Op& op) {
  op.RequireRank(0, 3, kMaxRank - 2);
  op.RequireRank(1, op.rank(0));
  op.RequireType(1, {op.dtype(0)});
  const Shape& x = op.shape(0);
  const Shape& w = op.shape(1);
  const int64_t groups = op.Int("group", 1);
  Require(groups > 0 && w[0] % groups == 0 && x[1] % groups == 0 && x[1] / groups == w[1] &&
              groups <= std::max<int64_t>(w[0], 1),
          "the weights ", Dims{w}, " do not suit ", x[1], " input channels in ", groups, " groups");
  const Ints kernel(w.begin() + 2, w.end());
  Require(op.Get("kernel_shape", kernel) == kernel, "kernel_shape disagrees with the weights ",
          Dims{w});
  if (op.has(2)) {
    op.RequireType(2, {op.dtype(0)});
    op.RequireShape(2, {w[0]});
  }

  const Convolution conv = {ParseWindow(op, std::span(x).subspan(2), kernel), groups};
  Analysis analysis = {.outputs = {{op.dtype(0), conv.window.OutputShape(x[0], w[0])}},
                       .parameters = conv};
  analysis.flops = FlopsOf(op, conv);
  analysis.cost = ChooseMethod(op, conv).cost;
  if (op.dtype(0) == DType::kFloat32) analysis.epilogue = Epilogue{.bias_axis = 1};
  return analysis;
}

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
GemmShape AsGemm(const KernelBuilder& builder, const Layout& image, int64_t packed_group_bytes) {
  const auto& [window, groups] = builder.parameters<Convolution>();
  const int64_t element = SizeOf(image.dtype);
  const int64_t outputs = builder.shape(1)[0];
  GemmShape gemm = {.dtype = image.dtype,
                    .taps = {},
                    .depth = builder.shape(1)[1],
                    .columns = outputs / groups,
                    .c_step = outputs,
                    .clamp = builder.clamp()};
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

Kernel MakeDirect(KernelBuilder& builder) {
  const auto& [window, groups] = builder.parameters<Convolution>();
  Padder padder(builder.input(0), window);
  const Layout& image = padder.padded();
  const bool copies = image.shape != builder.shape(0) || !SameOffsets(builder.input(0), image);
  const int64_t scratch = copies ? builder.ReserveScratch(BytesOf(image)) : 0;
  const Panels panels = ConvPanels(builder.input(1), groups);
  Gemm gemm(AsGemm(builder, image, panels.matrix_bytes()), builder.threads());

  builder.Describe("direct convolution");
  return [copies, scratch, padder = std::move(padder), gemm = std::move(gemm),
          weights = PackedInput(builder, 1, panels)](const Call& call) {
    if (copies) padder.Run(call.input(0), call.scratch + scratch, call.team);
    gemm.Run({copies ? call.scratch + scratch : call.input(0), weights.Get(call), call.output(),
              call.input(Epilogue::kBias), call.input(Epilogue::kResidual)},
             call.team);
  };
}

// Winograd's transforms would smear a NaN or an infinity over a whole tile.
Kernel MakeWinograd(KernelBuilder& builder) {
  builder.Demand(0, ChannelsLast(DType::kFloat32, builder.shape(0)));
  auto fast = std::make_shared<const Winograd>(builder);
  Kernel exact = MakeDirect(builder);
  builder.Describe("Winograd convolution");
  return [fast = std::move(fast), exact = std::move(exact)](const Call& call) {
    call.exact ? exact(call) : fast->Run(call);
  };
}

Kernel MakeDepthwise(KernelBuilder& builder) {
  builder.Demand(0, ChannelsLast(DType::kFloat32, builder.shape(0)));
  std::shared_ptr<const std::byte> packed;
  if (builder.operand(1).constant) {
    packed = PackByTap(builder, 1);
  } else {
    builder.Demand(1, WithInnermost(DType::kFloat32, builder.shape(1), 0));
  }
  builder.Describe("depthwise convolution");
  return [packed, window = builder.parameters<Convolution>().window, shape = builder.shape(0),
          clamp = builder.clamp()](const Call& call) {
    DepthwiseConvolve(
        window, {shape[0], shape[1], call.input<float>(0), call.output<float>()},
        {packed ? reinterpret_cast<const float*>(packed.get()) : call.input<float>(1),
         call.input<float>(Epilogue::kBias), call.input<float>(Epilogue::kResidual), clamp},
        call.team);
  };
}

Kernel MakeConv(KernelBuilder& builder) {
  builder.Produce(ChannelsLast(builder.dtype(0), builder.result().shape));
  DemandEpilogueInputs(builder);
  const auto& conv = builder.parameters<Convolution>();
  if (IsDepthwise(builder, conv)) return MakeDepthwise(builder);
  return ChooseMethod(builder, conv).winograd ? MakeWinograd(builder) : MakeDirect(builder);
}

}  // namespace

void AddConv(Registry& registry) {
  // int32 serves the quantised convolutions.
  registry.Add({.name = "Conv",
                .inputs = {2, 3},
                .types = kFloats | DTypeSet{DType::kInt32},
                .rule = ConvRule,
                .stock = MakeConv,
                .widens = true});
}

}  // namespace sluice
