#include "kernels/stock/quantized/byte_source.h"

#include <cmath>
#include <mutex>

namespace sluice {

Layout DenseAsItLies(Operand x, DType dtype, const KernelBuilder& builder) {
  return Ordered(dtype, x.shape(), AxisOrder(builder.layout(x)));
}

StepsInput::StepsInput(const ops::Quantization& quantization, DType dtype, KernelBuilder& builder)
    : dtype_(dtype), zero_(builder.Read(quantization.zero_point)) {
  if (const Operand scale = quantization.scale)
    scale_ = builder.Read(scale, Contiguous(DType::kFloat32, scale.shape()));
}

Steps StepsInput::Get(const Call& call) const {
  return {dtype_, scale_ ? *call.input<float>(scale_) : 1,
          zero_ ? ValueOfByte(*call.input(zero_), dtype_) : 0};
}

Steps QuantizeDynamically(const float* x, int64_t count, std::byte* output,
                          const RoundingLoops& loops, Team& team) {
  Clamp range = {0, 0};
  std::mutex mutex;
  team.ParallelFor(count, {.bytes = 4}, [&](int64_t begin, int64_t end) {
    const Clamp part = loops.find_range(x + begin, end - begin);
    const std::scoped_lock lock(mutex);
    if (std::isnan(part.low) || part.low < range.low) range.low = part.low;
    range.high = std::max(range.high, part.high);
  });
  const float span = range.high - range.low;
  Steps steps = {DType::kUint8, span == 0 ? 1 : span / 255};
  const float zero = std::nearbyint(-range.low / steps.scale);
  steps.zero = zero > 0 ? static_cast<int32_t>(std::min(zero, 255.0F)) : 0;
  Quantize(x, count, steps, output, loops, team);
  return steps;
}

void Quantize(const float* x, int64_t count, Steps steps, std::byte* output,
              const RoundingLoops& loops, Team& team) {
  team.ParallelFor(count, CostOfQuantizing(1), [&](int64_t begin, int64_t end) {
    loops.quantize(x + begin, end - begin, steps, output + begin);
  });
}

Cost CostOfQuantizing(int64_t count) {
  return Cost{.cycles = 0.5, .bytes = 5} * static_cast<double>(count);
}

ByteSource::ByteSource(Operand x, const ops::Quantization& quantization, const Layout& dense,
                       KernelBuilder& builder)
    : input_(builder.Read(x, {x.dtype(), dense.shape, dense.strides})), count_(x.size()) {
  if (x.dtype() == DType::kFloat32) {
    scratch_ = builder.ReserveScratch(count_);
  } else {
    steps_ = StepsInput(quantization, x.dtype(), builder);
  }
}

ByteSource::Bytes ByteSource::Get(const Call& call) const {
  if (!scratch_) return {call.input(input_), steps_.Get(call)};
  std::byte* values = call.scratch + *scratch_;
  return {values,
          QuantizeDynamically(call.input<float>(input_), count_, values, loops_, call.team)};
}

}  // namespace sluice
