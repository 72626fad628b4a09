// Operations that run as a graph of one node.

#include <array>

#include "core/eager/destination.h"
#include "core/eager/eager.h"
#include "core/eager/single_node.h"
#include "core/error/error.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/layout.h"

namespace sluice::eager {
namespace {

// The plan checks a supplied output's type and shape, which only it knows.
Tensor RunChecked(const Node& node, Operands operands, const KernelOptions& options) {
  if (options.output.into) ResultLayout(options.output, options.output.into->layout());
  return RunWithKeptPlan(node, operands, options);
}

// Moves a contiguous result to where `output` wants it.
Tensor InOrderOf(const Tensor& input, Tensor result, const Output& output) {
  const Layout like_input = Ordered(result.dtype(), result.shape(), AxisOrder(input.layout()));
  if (!output.into && (output.contiguous || IsContiguous(like_input))) return result;
  return OrThrow(Copy(result, {.into = Destination(output, ResultLayout(output, like_input))}));
}

Result AlongAxis(std::string_view op, const Tensor& x, int64_t axis, const KernelOptions& options) {
  return Catching([&] {
    Node node = {.op = std::string(op)};
    node.attributes.emplace_back("axis", axis);
    Tensor result = RunChecked(node, std::array{&x}, options);
    return options.output.into ? result : InOrderOf(x, std::move(result), options.output);
  });
}

}  // namespace

Result Gather(const Tensor& x, const Tensor& indices, int64_t axis, const Output& output) {
  return Catching([&] {
    if (kBoxed.contains(x.dtype())) Unsupported("an eager operation on ", x.dtype());
    Node node = {.op = "Gather"};
    node.attributes.emplace_back("axis", axis);
    return RunChecked(node, std::array{&x, &indices}, {.onednn = false, .output = output});
  });
}

Result MatMul(const Tensor& a, const Tensor& b, const KernelOptions& options) {
  return Catching([&] { return RunChecked({.op = "MatMul"}, std::array{&a, &b}, options); });
}

Result Softmax(const Tensor& x, int64_t axis, const KernelOptions& options) {
  return AlongAxis("Softmax", x, axis, options);
}

Result LogSoftmax(const Tensor& x, int64_t axis, const KernelOptions& options) {
  return AlongAxis("LogSoftmax", x, axis, options);
}

Result Conv(const Tensor& x, const Tensor& weights, const std::optional<Tensor>& bias,
            const ConvParameters& parameters, const KernelOptions& options) {
  Node node = {.op = "Conv", .attributes = {{"group", parameters.groups}}};
  if (!parameters.strides.empty()) node.attributes.emplace_back("strides", parameters.strides);
  if (!parameters.pads.empty()) node.attributes.emplace_back("pads", parameters.pads);
  if (!parameters.dilations.empty())
    node.attributes.emplace_back("dilations", parameters.dilations);
  std::vector<const Tensor*> operands = {&x, &weights};
  if (bias) operands.push_back(&*bias);
  return Catching([&] { return InOrderOf(x, RunOnce(node, operands, options), options.output); });
}

}  // namespace sluice::eager
