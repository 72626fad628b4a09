#include "kernels/stock/control_flow/iterations.h"

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

void RequireStackable(DType dtype, const TensorSpec& output) {
  Require(kTensorTypes.contains(dtype), "the scan output '", output.name, "' is ", dtype,
          ": expected a tensor");
}

}  // namespace

Tensor SliceAt(const Tensor& tensor, int64_t axis, int64_t index) {
  View view = {tensor.layout(), tensor.size() == 0 ? 0 : index * tensor.strides()[axis]};
  view.layout.shape.erase(view.layout.shape.begin() + axis);
  view.layout.strides.erase(view.layout.strides.begin() + axis);
  return ViewOf(tensor, std::move(view));
}

DType DeclaredType(const TensorSpec& spec) {
  Require(spec.has_dtype, "there are no iterations, and the type of the scan output '", spec.name,
          "' is not declared");
  RequireStackable(spec.dtype, spec);
  return spec.dtype;
}

Shape DeclaredShape(const TensorSpec& spec) {
  Shape shape;
  if (!spec.shape) return shape;
  for (const Dimension& dimension : *spec.shape) shape.push_back(dimension.size.value_or(0));
  return shape;
}

Tensor Stack(std::span<const Tensor> steps, int64_t axis, const TensorSpec& declared, Team& team) {
  const DType dtype = steps.empty() ? DeclaredType(declared) : steps[0].dtype();
  RequireStackable(dtype, declared);
  Shape shape = steps.empty() ? DeclaredShape(declared) : steps[0].shape();
  axis = NormalizeAxis(axis, std::ssize(shape) + 1);
  shape.insert(shape.begin() + axis, std::ssize(steps));
  Tensor stacked = NewTensor(dtype, shape);
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    Require(steps[i].shape() == steps[0].shape() && steps[i].dtype() == steps[0].dtype(),
            "the scan output '", declared.name,
            "' changes its shape or type from one iteration to another");
    CopyInto(steps[i], SliceAt(stacked, axis, i), team);
  }
  return Owned(std::move(stacked));
}

Iterations::Iterations(const Graph& body, std::vector<Tensor> state)
    : body_(body), state_(std::move(state)), collected_(body.outputs.size() - state_.size()) {}

void Iterations::Record(std::vector<Tensor> results) {
  for (size_t i = 0; i < collected_.size(); ++i) {
    const Tensor& step = collected_[i].emplace_back(std::move(results[state_.size() + i]));
    collected_bytes_ += BytesOf(step.layout()) + static_cast<int64_t>(sizeof(Tensor));
  }
  CheckAllocation(2 * collected_bytes_);  // The steps, and then their stacks.
  results.resize(state_.size());
  state_ = std::move(results);
}

std::vector<Tensor> Iterations::Finish(std::span<const ops::Scan::Order> orders, Team& team) && {
  std::vector<Tensor> results = std::move(state_);
  for (size_t i = 0; i < collected_.size(); ++i) {
    const ops::Scan::Order order = orders.empty() ? ops::Scan::Order() : orders[i];
    if (order.reversed) std::ranges::reverse(collected_[i]);
    results.push_back(Stack(collected_[i], order.axis, body_.output_specs[results.size()], team));
  }
  return results;
}

}  // namespace sluice
