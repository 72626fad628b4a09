// The block of MobileNet and its kin, a line at a time. Its wide images never exist whole: three
// lines of them stay in the cache.

#include <algorithm>
#include <memory>

#include "core/tensor/storage.h"
#include "kernels/geometry/epilogue.h"
#include "kernels/geometry/fused.h"
#include "kernels/stock/compute/depthwise_3x3.h"
#include "kernels/stock/compute/gemm.h"
#include "kernels/stock/compute/panels.h"
#include "kernels/stock/compute/window_loops.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

// A pointwise convolution of one line.
class Pointwise {
 public:
  Pointwise(KernelBuilder& builder, int weights, int64_t pixels, std::optional<Clamp> clamp)
      : weights_(builder, weights, ConvPanels(builder.input(weights), 1)),
        pixels_(pixels),
        block_{.depth = builder.shape(weights)[1],
               .columns = builder.shape(weights)[0],
               .c_step = builder.shape(weights)[0],
               .clamp = clamp} {}

  void Run(const Call& call, const Gemm::Operands& operands) const {
    GemmBlock block = block_;
    block.panels = weights_.Get(call);
    block.c = operands.c;
    block.bias = operands.bias;
    block.residual = operands.residual;
    MultiplyRows(loops_, operands.a, block.depth * 4, pixels_, block);
  }

 private:
  PackedInput weights_;
  int64_t pixels_;
  GemmBlock block_;
  GemmLoops loops_ = FindGemmLoops(DType::kFloat32);
};

class BottleneckKernel {
 public:
  explicit BottleneckKernel(KernelBuilder& builder)
      : down_(builder.parameters<Bottleneck>().window.axes[0]),
        across_(builder.parameters<Bottleneck>().window.axes[1]),
        channels_(builder.shape(Bottleneck::kDepthwiseWeights)[0]),
        lines_(builder.shape(0)[0] * down_.output),
        input_line_(across_.input * builder.shape(0)[1] * 4),
        wide_line_(RoundUp(std::max(across_.input, across_.output) * channels_ * 4, kAlignment)),
        output_line_(across_.output * builder.result().shape[1] * 4),
        threads_(builder.team().WidthFor(builder.analysis().cost)),
        scratch_(builder.ReserveScratch(kBuffers * wide_line_ * threads_)),
        held_(builder.ReserveScratch(int64_t{sizeof(Held)} * threads_)),
        depthwise_clamp_(builder.parameters<Bottleneck>().depthwise_clamp.value_or(Clamp())),
        depthwise_weights_(PackByTap(builder, Bottleneck::kDepthwiseWeights)),
        narrow_(builder, Bottleneck::kNarrowWeights, across_.output, builder.clamp()) {
    if (builder.has(Bottleneck::kWidenWeights)) {
      widen_.emplace(builder, Bottleneck::kWidenWeights, across_.input,
                     builder.parameters<Bottleneck>().widen_clamp);
    }
  }

  // Each thread mostly takes its lines in order, and then finds those above already widened.
  void Run(const Call& call) const {
    auto* held = reinterpret_cast<Held*>(call.scratch + held_);
    std::uninitialized_default_construct_n(held, threads_);
    call.team.ForEach(lines_, threads_, [&](int64_t line, int thread) {
      RunLine(call, line, call.scratch + scratch_ + thread * kBuffers * wide_line_, held[thread]);
    });
  }

 private:
  static constexpr int64_t kBuffers = 4;  // Three widened lines, and the depthwise result.

  // Which line each of the three buffers has.
  struct alignas(kAlignment) Held {
    std::array<int64_t, 3> lines = {-1, -1, -1};
  };

  const std::byte* WideLine(const Call& call, int64_t line, std::byte* buffers, Held& held) const {
    const std::byte* input = call.input(Bottleneck::kImage) + line * input_line_;
    if (!widen_) return input;
    std::byte* buffer = buffers + line % 3 * wide_line_;
    if (std::exchange(held.lines[line % 3], line) != line) {
      widen_->Run(call, {.a = input, .c = buffer, .bias = call.input(Bottleneck::kWidenBias)});
    }
    return buffer;
  }

  void RunLine(const Call& call, int64_t line, std::byte* buffers, Held& held) const {
    const auto wide = LinesUnder(down_, line, [&](int64_t source) {
      return reinterpret_cast<const float*>(WideLine(call, source, buffers, held));
    });
    std::byte* filtered = buffers + 3 * wide_line_;
    Depthwise3x3({wide, across_, channels_,
                  reinterpret_cast<const float*>(depthwise_weights_.get()),
                  call.input<float>(Bottleneck::kDepthwiseBias), depthwise_clamp_,
                  reinterpret_cast<float*>(filtered)});
    const std::byte* residual = call.input(Bottleneck::kResidual);
    narrow_.Run(call, {.a = filtered,
                       .c = call.output() + line * output_line_,
                       .bias = call.input(Bottleneck::kNarrowBias),
                       .residual = residual != nullptr ? residual + line * output_line_ : nullptr});
  }

  WindowAxis down_;
  WindowAxis across_;
  int64_t channels_;
  int64_t lines_;
  int64_t input_line_;  // In bytes, as are the next two.
  int64_t wide_line_;
  int64_t output_line_;
  int threads_;
  int64_t scratch_;
  int64_t held_;
  Clamp depthwise_clamp_;
  std::shared_ptr<const std::byte> depthwise_weights_;
  Pointwise narrow_;
  std::optional<Pointwise> widen_;
};

Kernel MakeBottleneck(KernelBuilder& builder) {
  builder.Demand(Bottleneck::kImage, ChannelsLast(DType::kFloat32, builder.shape(0)));
  builder.Produce(ChannelsLast(DType::kFloat32, builder.result().shape));
  DemandEpilogueInputs(builder);
  for (const int bias : {Bottleneck::kDepthwiseBias, Bottleneck::kWidenBias}) {
    if (builder.has(bias)) builder.DemandContiguous(bias);
  }
  builder.Describe("bottleneck by lines");
  return [kernel = BottleneckKernel(builder)](const Call& call) { kernel.Run(call); };
}

}  // namespace

void AddBottleneck(Registry& registry) { registry.AddFused(Bottleneck::kName, MakeBottleneck); }

}  // namespace sluice
