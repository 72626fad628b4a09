// The makings of plain reference loops.

#pragma once

#include <algorithm>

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

// With its axes in a random order in memory.
inline Tensor Scrambled(const Shape& shape, std::mt19937& random) {
  Ints order = Iota(std::ssize(shape));
  std::ranges::shuffle(order, random);
  return ViewOf(Random({Product(shape)}, random), {Ordered(DType::kFloat32, shape, order)});
}

// Adds a random choice of residual and clamp to `value`, and returns what should come of it.
inline Tensor WithEpilogue(std::mt19937& random, TestGraph& g, std::string value,
                           const Tensor& product) {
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
