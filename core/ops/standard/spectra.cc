// DFT and STFT.

#include "core/ops/standard/spectra.h"

#include "core/ops/standard/families.h"

namespace sluice {
namespace {

constexpr Traits kCount = kReadsValues | DTypeSet{DType::kInt32, DType::kInt64};

bool IsComplex(Operand signal) {
  const int64_t parts = signal.shape().back();
  Require(parts == 1 || parts == 2, "the signal has the shape ", Dims{signal.shape()},
          ": expected a last axis of 1 for real numbers, or of 2 for complex ones");
  return parts == 2;
}

ops::Fourier InferDft(const TypedNode& node, Operand signal, Operand dft_length,
                      Operand given_axis) {
  signal.RequireRank(2, kMaxRank);
  const int64_t last = signal.rank() - 1;
  const int64_t axis = NormalizeAxis(
      given_axis ? given_axis.integer() : node.GetOr<int64_t>("axis", -2), signal.rank());
  Require(axis != last, "axis is the last, which holds the parts of a complex number");

  const bool inverse = node.Flag("inverse");
  const bool one_sided = node.Flag("onesided");
  const bool is_complex = IsComplex(signal);
  Require(!one_sided || is_complex == inverse, "with onesided, ",
          inverse ? "an inverse takes a complex spectrum" : "the signal must be real");
  const bool gives_real = one_sided && inverse;
  const int64_t samples = signal.shape()[axis];
  const int64_t length = dft_length   ? dft_length.integer()
                         : gives_real ? 2 * (samples - 1)
                                      : samples;
  Require(length > 0, "dft_length is ", length, ": expected 1 or more");

  Shape shape = signal.shape();
  shape[axis] = one_sided && !inverse ? length / 2 + 1 : length;
  shape[last] = gives_real ? 1 : 2;
  CheckShape(shape);
  return {.outputs = {{signal.dtype(), std::move(shape)}},
          .signal = signal,
          .outer = Product(signal.shape(), 0, axis),
          .samples = samples,
          .inner = Product(signal.shape(), axis + 1, last),
          .is_complex = is_complex,
          .length = length,
          .inverse = inverse,
          .one_sided = one_sided};
}

ops::Fourier InferStft(const TypedNode& node, Operand signal, Operand frame_step, Operand window,
                       Operand frame_length) {
  signal.RequireRank(2, 3);  // PyTorch exports a real signal without its last axis.
  const int64_t batch = signal.shape()[0];
  const int64_t samples = signal.shape()[1];
  const int64_t step = frame_step.integer();
  Require(step > 0, "frame_step is ", step, ": expected 1 or more");
  const int64_t length = frame_length ? frame_length.integer() : window ? window.size() : samples;
  Require(length > 0 && length <= samples, "frame_length is ", length,
          ": expected from 1 to the signal's length, ", samples);
  if (window) {
    window.RequireTypeOf(signal);
    window.RequireShape({length});
  }

  const bool one_sided = node.Flag("onesided");
  const int64_t frames = (samples - length) / step + 1;
  Shape shape = {batch, frames, one_sided ? length / 2 + 1 : length, 2};
  CheckShape(shape);
  return {.outputs = {{signal.dtype(), std::move(shape)}},
          .signal = signal,
          .window = window,
          .outer = batch,
          .samples = samples,
          .is_complex = signal.rank() == 3 && IsComplex(signal),
          .length = length,
          .frames = frames,
          .step = step,
          .one_sided = one_sided};
}

}  // namespace

void DefineSpectra(OpRegistry& ops) {
  ops.Define("DFT", 17)
      .Input("input", kFloats)
      .Input("dft_length", kOptional | kCount)
      .Input("axis", kOptional | kCount | Since(20))
      .Output("output")
      .Attribute("axis", 1, Before(20))
      .Attribute("inverse", 0)
      .Attribute("onesided", 0)
      .Rule(InferDft);
  ops.Define("STFT", 17)
      .Input("signal", kFloats)
      .Input("frame_step", kCount)
      .Input("window", kOptional)
      .Input("frame_length", kOptional | kCount)
      .Output("output")
      .Attribute("onesided", 1)
      .Rule(InferStft);
}

}  // namespace sluice
