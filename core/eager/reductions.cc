#include "core/eager/destination.h"
#include "core/eager/eager.h"
#include "core/eager/recent_plans.h"
#include "core/reduction/arg_reduction.h"
#include "core/reduction/reduction.h"
#include "core/tensor/storage.h"

namespace sluice::eager {
namespace {

// `Loops` is Reduction or ArgReduction.
template <class Loops>
struct Plan {
  Layout result;
  Loops loops;
};

template <class Loops>
Plan<Loops> MakePlan(Reducer reducer, const Tensor& x, const Axes& over, DType dtype,
                     const Output& output) {
  const std::vector<bool> reduced = AxisFlags(over.axes.value_or(Iota(x.rank())), x.rank());
  Require(kAllTypes.contains(x.dtype()), "a reduction does not take ", x.dtype(),
          ": expected one of ", kAllTypes);
  const bool has_identity = reducer != Reducer::kMin && reducer != Reducer::kMax;
  Shape kept_shape = x.shape();
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) kept_shape[axis] = 1;
    if (!reduced[axis] || over.keep) shape.push_back(kept_shape[axis]);
    Require(has_identity || !reduced[axis] || x.shape()[axis] > 0, "axis ", axis,
            " is empty, so it has no minimum or maximum");
  }
  Layout result = ResultLayout(
      output, Reshaped(Ordered(dtype, kept_shape, AxisOrder(x.layout())), shape).value());
  const Layout kept = Reshaped(result, kept_shape).value();
  if constexpr (std::is_same_v<Loops, Reduction>) {
    return {std::move(result), Reduction(reducer, x.layout(), kept)};
  } else {
    return {std::move(result), ArgReduction(reducer, false, x.layout(), kept)};
  }
}

template <class Loops>
Tensor Reduce(Reducer reducer, const Tensor& x, const Axes& over, DType dtype,
              const Output& output) {
  Fingerprint key;
  key.Add({static_cast<int64_t>(reducer), over.keep, over.axes.has_value()});
  if (over.axes) key.AddList<int64_t>(*over.axes);
  key.AddLayout(x.layout());
  const auto plan =
      RecentPlan(key, output, [&] { return MakePlan<Loops>(reducer, x, over, dtype, output); });

  if (output.into && MayShareMemory(x, *output.into))
    return Reduce<Loops>(reducer, OrThrow(Copy(x)), over, dtype, output);
  Tensor target = Destination(output, plan->result);
  Compute(plan->loops.cost(), [&](Team& team) { plan->loops.Run(x.data(), target.data(), team); });
  return target;
}

DType ResultType(Reducer reducer, DType dtype) {
  if (kFloats.contains(dtype) || reducer == Reducer::kMin || reducer == Reducer::kMax) return dtype;
  if (reducer == Reducer::kMean) return DType::kFloat64;
  return kUnsigned.contains(dtype) ? DType::kUint64 : DType::kInt64;
}

Result Fold(Reducer reducer, const Tensor& x, const Axes& over, const Output& output) {
  return Catching(
      [&] { return Reduce<Reduction>(reducer, x, over, ResultType(reducer, x.dtype()), output); });
}

Result Find(Reducer reducer, const Tensor& x, const Axes& over, const Output& output) {
  return Catching([&] {
    const Tensor widened = kHalves.contains(x.dtype()) ? OrThrow(Cast(x, DType::kFloat32)) : x;
    return Reduce<ArgReduction>(reducer, widened, over, DType::kInt64, output);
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
