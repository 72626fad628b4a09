// Turns the scales and the epilogue of a quantised product into a Rescaling, in each run.

#pragma once

#include "kernels/stock/quantized/byte_source.h"

namespace sluice {

// For a result whose scale is positive.
Clamp InSteps(const std::optional<Clamp>& clamp, const Steps& result);

// A constant or an input that has one value, or one for each column.
template <class T>
class ByColumn {
 public:
  ByColumn(Operand x, KernelBuilder& builder)
      : input_(x ? builder.Read(x, Contiguous(DTypeOf<T>(), x.shape())) : Input()),
        varies_(x && x.size() > 1) {}

  explicit operator bool() const { return static_cast<bool>(input_); }
  const T* data(const Call& call) const { return call.input<T>(input_); }

  // Sets each of `target` to change(its value), with `otherwise` for an operand left out.
  template <class Change>
  void Spread(const Call& call, T otherwise, std::span<T> target, const Change& change) const {
    if (varies_) {
      std::ranges::transform(std::span(data(call), target.size()), target.begin(), change);
    } else {
      std::ranges::fill(target, change(input_ ? *data(call) : otherwise));
    }
  }

 private:
  Input input_;
  bool varies_;
};

class Scaling {
 public:
  // Set the output's layout first. Its columns are innermost.
  Scaling(Operand right_scale, const Epilogue& epilogue, const ops::Quantization& result,
          int64_t columns, KernelBuilder& builder);

  Rescaling Prepare(const Call& call, float left_scale) const;

  // What is added to the sums, or null.
  const int32_t* integer_bias(const Call& call) const { return integer_bias_.data(call); }

 private:
  ByColumn<float> right_scales_;
  ByColumn<float> real_bias_;
  ByColumn<int32_t> integer_bias_;
  Input residual_;
  std::optional<Clamp> clamp_;
  StepsInput result_;
  int64_t columns_;
  int64_t scratch_;
};

}  // namespace sluice
