// The makings of plain reference loops.

#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/tensor/storage.h"
#include "tests/support/graphs.h"

namespace sluice {

inline Ints Unravel(int64_t flat, const Shape& shape) {
  Ints index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; flat /= shape[axis])
    index[axis] = flat % shape[axis];
  return index;
}

// Broadcasts, as NumPy does.
inline float At(const Tensor& tensor, const Ints& index) {
  int64_t offset = 0;
  for (int back = 1; back <= tensor.rank(); ++back) {
    offset += index.end()[-back] % tensor.shape().end()[-back] * tensor.strides().end()[-back];
  }
  return tensor.data<float>()[offset];
}

inline Tensor Tabulate(const Shape& shape, absl::FunctionRef<double(const Ints&)> element) {
  Tensor tensor = NewTensor(DType::kFloat32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i)
    tensor.data<float>()[i] = static_cast<float>(element(Unravel(i, shape)));
  return tensor;
}

inline Ints AnyPads(std::mt19937& random, int64_t most) {
  return {Draw(random, 0, most), Draw(random, 0, most), Draw(random, 0, most),
          Draw(random, 0, most)};
}

// With a square window, and as many groups as the shapes imply. `pads` is as in ONNX.
inline Tensor Convolved(const Tensor& x, const Tensor& w, const Ints& pads, int64_t stride) {
  const Shape& in = x.shape();
  const auto [outputs, inputs, kernel] = std::array{w.shape()[0], w.shape()[1], w.shape()[2]};
  const auto size = [&](int axis) {
    return (in[axis + 2] + pads[axis] + pads[axis + 2] - kernel) / stride + 1;
  };
  const std::vector<double> image = Values(x);
  const std::vector<double> weights = Values(w);
  return Tabulate({in[0], outputs, size(0), size(1)}, [&](const Ints& at) {
    const int64_t group = at[1] / (outputs / (in[1] / inputs));
    double sum = 0;
    for (int64_t tap = 0; tap < kernel * kernel; ++tap) {
      const int64_t row = at[2] * stride + tap / kernel - pads[0];
      const int64_t column = at[3] * stride + tap % kernel - pads[1];
      if (row < 0 || row >= in[2] || column < 0 || column >= in[3]) continue;
      for (int64_t c = 0; c < inputs; ++c) {
        sum += image[((at[0] * in[1] + group * inputs + c) * in[2] + row) * in[3] + column] *
               weights[(at[1] * inputs + c) * kernel * kernel + tap];
      }
    }
    return sum;
  });
}

// `a` is [batch, rows, depth], and `b` is one matrix or as many.
inline Tensor Multiplied(const Tensor& a, const Tensor& b) {
  return Tabulate({a.shape()[0], a.shape()[1], b.shape().back()}, [&](const Ints& at) {
    double sum = 0;
    for (int64_t i = 0; i < a.shape()[2]; ++i)
      sum += double{At(a, {at[0], at[1], i})} * At(b, {at[0], i, at[2]});
    return sum;
  });
}

// With its axes in a random order in memory.
inline Tensor Scrambled(const Shape& shape, std::mt19937& random) {
  Ints order = Iota(std::ssize(shape));
  std::ranges::shuffle(order, random);
  return ViewOf(Random({Product(shape)}, random), {Ordered(DType::kFloat32, shape, order)});
}

// Scaled so that sums stay near 1. The first axis is that of the filters.
inline Tensor RandomFilters(const Shape& shape, std::mt19937& random) {
  Tensor weights = Random(shape, random);
  for (float& value : weights.values<float>())
    value /= std::sqrt(static_cast<float>(Product(shape, 1, shape.size())));
  return weights;
}

// Adds one of the activations that a product can take in to `value`, and returns what should come.
inline Tensor Activated(std::mt19937& random, TestGraph& g, std::string& value, const Tensor& x) {
  const int64_t kind = Draw(random, 0, 3);
  value = kind == 0   ? g.Op("Gelu", {value})
          : kind == 1 ? g.Op("Mul", {g.Op("Sigmoid", {value}), value})
          : kind == 2 ? g.Op("HardSwish", {value})
                      : g.Op("Mul", {value, g.Op("HardSigmoid", {value}, {{"alpha", 1.0F / 6}})});
  return Tabulate(x.shape(), [&](const Ints& at) {
    const double y = At(x, at);
    return y * (kind == 0   ? std::erfc(-y / std::numbers::sqrt2) / 2
                : kind == 1 ? 1 / (1 + std::exp(-y))
                            : std::clamp(y / 6 + 0.5, 0.0, 1.0));
  });
}

// Adds a random choice of residual and clamp, or an activation, to `value` as the graph's output.
// Returns what should come of it.
inline Tensor WithEpilogue(std::mt19937& random, TestGraph& g, std::string value,
                           const Tensor& product) {
  if (Draw(random, 0, 3) == 0) {
    Tensor activated = Activated(random, g, value, product);
    g.Output(value);
    return activated;
  }
  const bool adds = Draw(random, 0, 1) == 1;
  const bool clamps = Draw(random, 0, 1) == 1;
  const Tensor residual = Scrambled(product.shape(), random);
  if (adds) value = g.Op("Add", {g.Input(residual), value});
  if (clamps) value = g.Op("Clip", {value, g.Constant(Filled({}, -1)), g.Constant(Filled({}, 2))});
  g.Output(value);
  return Tabulate(product.shape(), [&](const Ints& at) {
    const float sum = At(product, at) + (adds ? At(residual, at) : 0);
    return clamps ? std::clamp(sum, -1.0F, 2.0F) : sum;
  });
}

}  // namespace sluice
