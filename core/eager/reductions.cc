#include "core/eager/destination.h"
#include "core/eager/eager.h"
#include "core/reduction/arg_reduction.h"
#include "core/reduction/reduction.h"
#include "core/tensor/storage.h"

namespace sluice::eager {
namespace {

// `make(input, output)` returns a Reduction or an ArgReduction.
template <class Make>
Tensor Reduce(Tensor x, const Axes& over, DType dtype, bool has_identity, const Output& output,
              const Make& make) {
  const std::vector<bool> reduced = AxisFlags(over.axes.value_or(Iota(x.rank())), x.rank());
  Require(kAllTypes.contains(x.dtype()), "a reduction does not take ", x.dtype(),
          ": expected one of ", kAllTypes);
  Shape kept_shape = x.shape();
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) kept_shape[axis] = 1;
    if (!reduced[axis] || over.keep) shape.push_back(kept_shape[axis]);
    Require(has_identity || !reduced[axis] || x.shape()[axis] > 0, "axis ", axis,
            " is empty, so it has no minimum or maximum");
  }
  Tensor target = Destination(
      output, Reshaped(Ordered(dtype, kept_shape, AxisOrder(x.layout())), shape).value());
  if (MayShareMemory(x, target)) x = OrThrow(Copy(x));
  const auto reduction = make(x.layout(), Reshaped(target.layout(), kept_shape).value());
  Compute(reduction.cost(), [&](Team& team) { reduction.Run(x.data(), target.data(), team); });
  return target;
}

DType ResultType(Reducer reducer, DType dtype) {
  if (kFloats.contains(dtype) || reducer == Reducer::kMin || reducer == Reducer::kMax) return dtype;
  if (reducer == Reducer::kMean) return DType::kFloat64;
  return kUnsigned.contains(dtype) ? DType::kUint64 : DType::kInt64;
}

Result Fold(Reducer reducer, const Tensor& x, const Axes& over, const Output& output) {
  return Catching([&] {
    return Reduce(
        x, over, ResultType(reducer, x.dtype()),
        reducer != Reducer::kMin && reducer != Reducer::kMax, output,
        [&](const Layout& from, const Layout& to) { return Reduction(reducer, from, to); });
  });
}

Result Find(Reducer reducer, const Tensor& x, const Axes& over, const Output& output) {
  return Catching([&] {
    return Reduce(kHalves.contains(x.dtype()) ? OrThrow(Cast(x, DType::kFloat32)) : x, over,
                  DType::kInt64, false, output, [&](const Layout& from, const Layout& to) {
                    return ArgReduction(reducer, false, from, to);
                  });
  });
}

}  // namespace

Result Sum(const Tensor& x, const Axes& over, const Output& output) {
  return Fold(Reducer::kSum, x, over, output);
}
Result Product(const Tensor& x, const Axes& over, const Output& output) {
  return Fold(Reducer::kProduct, x, over, output);
}
Result Mean(const Tensor& x, const Axes& over, const Output& output) {
  return Fold(Reducer::kMean, x, over, output);
}
Result Min(const Tensor& x, const Axes& over, const Output& output) {
  return Fold(Reducer::kMin, x, over, output);
}
Result Max(const Tensor& x, const Axes& over, const Output& output) {
  return Fold(Reducer::kMax, x, over, output);
}
Result ArgMin(const Tensor& x, const Axes& over, const Output& output) {
  return Find(Reducer::kMin, x, over, output);
}
Result ArgMax(const Tensor& x, const Axes& over, const Output& output) {
  return Find(Reducer::kMax, x, over, output);
}

}  // namespace sluice::eager
