// The 8-bit values that a kernel reads, with their scale and zero point.

#pragma once

#include "core/backend/kernel_builder.h"
#include "core/ops/standard/quantization.h"
#include "kernels/stock/quantized/rounding_loops.h"

namespace sluice {

// A dense layout of `dtype` in the order in which `x` lies now.
Layout DenseAsItLies(Operand x, DType dtype, const KernelBuilder& builder);

inline int32_t ValueOfByte(std::byte stored, DType dtype) {
  return dtype == DType::kInt8 ? std::to_integer<int8_t>(stored) : std::to_integer<uint8_t>(stored);
}

// A quantisation per tensor, which may be known only in each run.
class StepsInput {
 public:
  StepsInput() = default;
  StepsInput(const ops::Quantization& quantization, DType dtype, KernelBuilder& builder);

  Steps Get(const Call& call) const;

 private:
  DType dtype_ = DType::kUint8;
  Input scale_;
  Input zero_;
};

// As DynamicQuantizeLinear does.
Steps QuantizeDynamically(const float* x, int64_t count, std::byte* output,
                          const RoundingLoops& loops, Team& team);
void Quantize(const float* x, int64_t count, Steps steps, std::byte* output,
              const RoundingLoops& loops, Team& team);
Cost CostOfQuantizing(int64_t count);

class ByteSource {
 public:
  // If `x` is float32, it is quantised in each run, and `quantization` plays no part. `dense` is
  // how the bytes are to lie.
  ByteSource(Operand x, const ops::Quantization& quantization, const Layout& dense,
             KernelBuilder& builder);

  struct Bytes {
    const std::byte* values;
    Steps steps;
  };

  Bytes Get(const Call& call) const;

 private:
  Input input_;
  StepsInput steps_;
  int64_t count_;
  std::optional<int64_t> scratch_;
  RoundingLoops loops_ = FindRoundingLoops();
};

}  // namespace sluice
