// The block of MobileNet and its kin, a line at a time. Its wide images never exist whole: the few
// lines under the filter stay in the cache.

#include <algorithm>
#include <memory>

#include "core/tensor/storage.h"
#include "kernels/stock/convolution/methods.h"
#include "kernels/stock/gemm/gemm.h"
#include "kernels/stock/gemm/right_operand.h"
#include "kernels/stock/window/depthwise_line.h"

namespace sluice {
namespace {

// A pointwise convolution of one line of `dtype`.
class Pointwise {
 public:
  Pointwise(const ops::Conv& conv, DType dtype, DType result, Input bias, KernelBuilder& builder)
      : weights_(PackRight(conv, dtype, builder).packed),
        bias_(bias),
        pixels_(conv.window.axes[1].output),
        pixel_bytes_(conv.weights.shape()[1] * SizeOf(dtype)),
        block_{.depth = conv.weights.shape()[1],
               .columns = conv.weights.shape()[0],
               .c_step = conv.weights.shape()[0],
               .clamp = conv.epilogue.clamp,
               .activation = ArrayFunction(conv.epilogue.activation),
               .narrow = result == DType::kBFloat16},
        loops_(FindGemmLoops(dtype)) {}

  void Run(const Call& call, const std::byte* input, std::byte* output,
           const std::byte* residual = nullptr) const {
    GemmBlock block = block_;
    block.panels = weights_.Get(call);
    block.c = output;
    block.bias = call.input(bias_);
    block.residual = residual;
    MultiplyRows(loops_, input, pixel_bytes_, pixels_, block);
  }

 private:
  PackedInput weights_;
  Input bias_;
  int64_t pixels_;
  int64_t pixel_bytes_;
  GemmBlock block_;
  GemmLoops loops_;
};

// The depthwise convolution itself reads float32.
DType TypeOfImage(const ops::DepthwiseBlock& block, DType dtype) {
  return block.widen ? dtype : DType::kFloat32;
}

class BlockByLines {
 public:
  BlockByLines(const ops::DepthwiseBlock& block, DType dtype, KernelBuilder& builder)
      : image_(builder.Read(block.image(),
                            ChannelsLast(TypeOfImage(block, dtype), block.image().shape()))),
        epilogue_(ProduceImage(block.last(), builder)),
        depthwise_bias_(block.narrow ? builder.ReadContiguous(block.depthwise.epilogue.bias)
                                     : epilogue_.bias),
        down_(block.depthwise.window.axes[0]),
        across_(block.depthwise.window.axes[1]),
        channels_(block.depthwise.groups),
        lines_(block.image().shape()[0] * down_.output),
        input_line_(across_.input * block.image().shape()[1] * SizeOf(TypeOfImage(block, dtype))),
        wide_line_(RoundUp(std::max(across_.input, across_.output) * channels_ * 4, kAlignment)),
        output_line_(across_.output * builder.output().shape[1] * SizeOf(builder.output().dtype)),
        thread_bytes_((down_.kernel + 2) * wide_line_),
        threads_(builder.team().WidthFor(builder.work())),
        scratch_(builder.ReserveScratch(thread_bytes_ * threads_)),
        held_(builder.ReserveScratch(int64_t{sizeof(Held)} * threads_)),
        depthwise_clamp_(block.depthwise.epilogue.clamp.value_or(Clamp())),
        depthwise_activation_(block.depthwise.epilogue.activation),
        round_(DType::kFloat32, block.narrow ? dtype : builder.output().dtype),
        depthwise_weights_(PackByTap(block.depthwise.weights, builder)) {
    if (const std::optional<ops::Conv>& widen = block.widen) {
      widen_.emplace(*widen, dtype, DType::kFloat32, builder.ReadContiguous(widen->epilogue.bias),
                     builder);
    }
    if (block.narrow)
      narrow_.emplace(*block.narrow, dtype, builder.output().dtype, epilogue_.bias, builder);
  }

  // Each thread mostly takes its lines in order, and then finds those above already widened.
  void Run(const Call& call) const {
    auto* held = reinterpret_cast<Held*>(call.scratch + held_);
    std::uninitialized_default_construct_n(held, threads_);
    call.team.ForEach(lines_, threads_, [&](int64_t line, int thread) {
      RunLine(call, line, call.scratch + scratch_ + thread * thread_bytes_, held[thread]);
    });
  }

 private:
  // A thread has a buffer for each row of the filter, and two for the depthwise result. This says
  // which line each of the former has.
  struct alignas(kAlignment) Held {
    Held() { lines.fill(-1); }

    std::array<int64_t, kMostDepthwiseTaps> lines;
  };

  const std::byte* WideLine(const Call& call, int64_t line, std::byte* buffers, Held& held) const {
    const std::byte* input = call.input(image_) + line * input_line_;
    if (!widen_) return input;
    const int64_t slot = line % down_.kernel;
    std::byte* buffer = buffers + slot * wide_line_;
    if (std::exchange(held.lines[slot], line) != line) widen_->Run(call, input, buffer);
    return buffer;
  }

  void RunLine(const Call& call, int64_t line, std::byte* buffers, Held& held) const {
    const InputLines wide = LinesUnder(down_, line, [&](int64_t source) {
      return reinterpret_cast<const float*>(WideLine(call, source, buffers, held));
    });
    std::byte* const output = call.output() + line * output_line_;
    std::byte* const spare = buffers + down_.kernel * wide_line_;
    std::byte* const filtered = narrow_ ? spare : output;
    auto* const sums = reinterpret_cast<float*>(round_ ? spare + wide_line_ : filtered);
    ConvolveLine({wide, across_, channels_,
                  reinterpret_cast<const float*>(depthwise_weights_.get()),
                  call.input<float>(depthwise_bias_), depthwise_clamp_, sums});
    if (depthwise_activation_) depthwise_activation_(sums, sums, across_.output * channels_);
    if (round_) round_(sums, filtered, across_.output * channels_);
    if (!narrow_) return;
    const std::byte* residual = call.input(epilogue_.residual);
    narrow_->Run(call, filtered, output,
                 residual != nullptr ? residual + line * output_line_ : nullptr);
  }

  Input image_;
  EpilogueInputs epilogue_;
  Input depthwise_bias_;
  WindowAxis down_;
  WindowAxis across_;
  int64_t channels_;
  int64_t lines_;
  int64_t input_line_;  // In bytes, as are the next two.
  int64_t wide_line_;
  int64_t output_line_;
  int64_t thread_bytes_;
  int threads_;
  int64_t scratch_;
  int64_t held_;
  Clamp depthwise_clamp_;
  ArrayFunction depthwise_activation_;
  ArrayFunction round_;
  std::shared_ptr<const std::byte> depthwise_weights_;
  std::optional<Pointwise> widen_;
  std::optional<Pointwise> narrow_;
};

}  // namespace

// Each line reads the weights anew, which is why short lines lose to separate steps.
Estimate EstimateDepthwiseBlock(DType dtype, const ops::DepthwiseBlock& block) {
  const ops::Conv& depthwise = block.depthwise;
  if (Widened(depthwise.image.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  if (!GoesByLines(depthwise.window, depthwise.groups) || depthwise.image.size() == 0)
    return Decline("it takes a plain window 3, 5 or 7 wide, and 16 channels or more");

  Cost work = CostOfActivation(depthwise.epilogue, depthwise.outputs[0].shape);
  Load load = {.elements = depthwise.flops / 2,
               .data_bytes = StreamedBytes(block.image().shape(), TypeOfImage(block, dtype)) +
                             StreamedBytes(block.outputs[0].shape, dtype)};
  for (const std::optional<ops::Conv>* part : {&block.widen, &block.narrow}) {
    if (!part->has_value()) continue;
    const ops::Conv& conv = **part;
    const std::string_view why =
        dtype == DType::kBFloat16  ? WhyNotInPairs(conv.weights, conv.weights.shape()[1])
        : AreCompact(conv.weights) ? "it would widen the weights for each line"
                                   : "";
    if (!why.empty()) return Decline(why);
    const Load product = LoadOfDirect(conv, dtype);
    work = work + CostOfActivation(conv.epilogue, conv.outputs[0].shape);
    // A line ends in a short tile.
    load.flops += product.flops * (1 + 1 / static_cast<double>(conv.image.shape()[3]));
    load.data_bytes += product.weight_bytes;  // The first time, they come from afar.
    load.weight_bytes +=
        product.weight_bytes *
        static_cast<double>(Product(conv.image.shape(), 2, 3) * conv.image.shape()[0]);
  }
  if (dtype == DType::kFloat32) return {work, load};
  Estimate estimate = InBFloat16({work, load}, block.image());
  estimate.reads_narrow = block.widen.has_value();
  return estimate;
}

Kernel MakeDepthwiseBlock(DType dtype, const ops::DepthwiseBlock& block, KernelBuilder& builder) {
  if (dtype == DType::kBFloat16) RequirePairs();
  return [kernel = BlockByLines(block, dtype, builder)](const Call& call) { kernel.Run(call); };
}

}  // namespace sluice
