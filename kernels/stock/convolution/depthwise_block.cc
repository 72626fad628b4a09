// The block of MobileNet and its kin, a line at a time. Its wide images never exist whole: three
// lines of them stay in the cache.

#include <algorithm>
#include <memory>

#include "core/backend/costs.h"
#include "core/tensor/storage.h"
#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/panels.h"
#include "kernels/stock/window/depthwise_3x3.h"

namespace sluice {
namespace {

// Shorter lines make poor matrices.
constexpr int64_t kLeastWidth = 24;

// A pointwise convolution of one line.
class Pointwise {
 public:
  Pointwise(const ops::Conv& conv, Input bias, KernelBuilder& builder)
      : weights_(builder, conv.weights, ConvPanels(builder.layout(conv.weights), 1)),
        bias_(bias),
        pixels_(conv.window.axes[1].output),
        block_{.depth = conv.weights.shape()[1],
               .columns = conv.weights.shape()[0],
               .c_step = conv.weights.shape()[0],
               .clamp = conv.epilogue.clamp} {}

  void Run(const Call& call, const std::byte* input, std::byte* output,
           const std::byte* residual = nullptr) const {
    GemmBlock block = block_;
    block.panels = weights_.Get(call);
    block.c = output;
    block.bias = call.input(bias_);
    block.residual = residual;
    MultiplyRows(loops_, input, block.depth * 4, pixels_, block);
  }

 private:
  PackedInput weights_;
  Input bias_;
  int64_t pixels_;
  GemmBlock block_;
  GemmLoops loops_ = FindGemmLoops(DType::kFloat32);
};

class BlockByLines {
 public:
  BlockByLines(const ops::DepthwiseBlock& block, KernelBuilder& builder)
      : image_(builder.Read(block.image(), ChannelsLast(DType::kFloat32, block.image().shape()))),
        depthwise_bias_(builder.ReadContiguous(block.depthwise.epilogue.bias)),
        epilogue_(ProduceImage(block.narrow, builder)),
        down_(block.depthwise.window.axes[0]),
        across_(block.depthwise.window.axes[1]),
        channels_(block.depthwise.groups),
        lines_(block.image().shape()[0] * down_.output),
        input_line_(across_.input * block.image().shape()[1] * 4),
        wide_line_(RoundUp(std::max(across_.input, across_.output) * channels_ * 4, kAlignment)),
        output_line_(across_.output * builder.output().shape[1] * 4),
        threads_(builder.team().WidthFor(builder.work())),
        scratch_(builder.ReserveScratch(kBuffers * wide_line_ * threads_)),
        held_(builder.ReserveScratch(int64_t{sizeof(Held)} * threads_)),
        depthwise_clamp_(block.depthwise.epilogue.clamp.value_or(Clamp())),
        depthwise_weights_(PackByTap(block.depthwise.weights, builder)),
        narrow_(block.narrow, epilogue_.bias, builder) {
    if (const std::optional<ops::Conv>& widen = block.widen)
      widen_.emplace(*widen, builder.ReadContiguous(widen->epilogue.bias), builder);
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
    const std::byte* input = call.input(image_) + line * input_line_;
    if (!widen_) return input;
    std::byte* buffer = buffers + line % 3 * wide_line_;
    if (std::exchange(held.lines[line % 3], line) != line) widen_->Run(call, input, buffer);
    return buffer;
  }

  void RunLine(const Call& call, int64_t line, std::byte* buffers, Held& held) const {
    const auto wide = LinesUnder(down_, line, [&](int64_t source) {
      return reinterpret_cast<const float*>(WideLine(call, source, buffers, held));
    });
    std::byte* filtered = buffers + 3 * wide_line_;
    Depthwise3x3(
        {wide, across_, channels_, reinterpret_cast<const float*>(depthwise_weights_.get()),
         call.input<float>(depthwise_bias_), depthwise_clamp_, reinterpret_cast<float*>(filtered)});
    const std::byte* residual = call.input(epilogue_.residual);
    narrow_.Run(call, filtered, call.output() + line * output_line_,
                residual != nullptr ? residual + line * output_line_ : nullptr);
  }

  Input image_;
  Input depthwise_bias_;
  EpilogueInputs epilogue_;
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

}  // namespace

Estimate EstimateDepthwiseBlock(const ops::DepthwiseBlock& block) {
  const Operand wide = block.depthwise.image;
  if (Widened(wide.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  if (!IsPlain3x3(block.depthwise.window, block.depthwise.groups))
    return Decline("it takes a plain 3x3 window, and channels that fill whole vectors");
  if (wide.size() * 4 < kCachedBytes) return Decline("the image stays in the cache as it is");
  if (wide.shape()[3] < kLeastWidth) return Decline("the lines are too short");
  return {(block.widen ? CostOfDirect(*block.widen) : Cost()) + CostOfDepthwise(block.depthwise) +
          CostOfDirect(block.narrow) + CostOfStreaming(block.image().type()) +
          CostOfStreaming(block.outputs[0])};
}

Kernel MakeDepthwiseBlock(const ops::DepthwiseBlock& block, KernelBuilder& builder) {
  return [kernel = BlockByLines(block, builder)](const Call& call) { kernel.Run(call); };
}

}  // namespace sluice
