// Operations that run as a model of one node. Nothing is kept between calls but what oneDNN's own
// cache holds, since the weights may have changed; a Session is the way to pack them once.

#include "core/eager/destination.h"
#include "core/eager/eager.h"
#include "core/graph/builder.h"
#include "core/session/model.h"

namespace sluice::eager {
namespace {

// The first operand is the input, and the others are constants.
Result RunNode(Node node, const std::vector<Tensor>& operands, const KernelOptions& options) {
  const bool keeps_axes = node.op != "MatMul";
  return Catching([&] {
    const auto build = [&] {
      GraphBuilder builder;
      std::vector<std::string> names = {"x"};
      builder.AddInput({"x", operands[0].dtype()});
      for (size_t i = 1; i < operands.size(); ++i)
        builder.AddConstant(names.emplace_back(absl::StrCat(i)), operands[i]);
      node.name = "eager";
      builder.AddNode(std::move(node), names, {"y"});
      builder.AddOutput({"y"});
      return std::move(builder).Build();
    };
    Model model(build, {.onednn = options.onednn, .placement = options.placement},
                {.runs_once = true});
    Tensor result = model.Run({{"x", operands[0]}}, {.observer = options.observer})[0];

    // A model's outputs are contiguous. A product's axes are not its input's, so it stays so.
    const Layout like_input =
        keeps_axes ? Ordered(result.dtype(), result.shape(), AxisOrder(operands[0].layout()))
                   : result.layout();
    if (!options.output.into && (options.output.contiguous || IsContiguous(like_input)))
      return result;
    return OrThrow(Copy(result, {.into = Destination(options.output, like_input)}));
  });
}

}  // namespace

Result MatMul(const Tensor& a, const Tensor& b, const KernelOptions& options) {
  return RunNode({.op = "MatMul"}, {a, b}, options);
}

Result Softmax(const Tensor& x, int64_t axis, const KernelOptions& options) {
  return RunNode({.op = "Softmax", .attributes = {{"axis", axis}}}, {x}, options);
}

Result Conv(const Tensor& x, const Tensor& weights, const std::optional<Tensor>& bias,
            const ConvParameters& parameters, const KernelOptions& options) {
  Node node = {.op = "Conv", .attributes = {{"group", parameters.groups}}};
  if (!parameters.strides.empty()) node.attributes.emplace_back("strides", parameters.strides);
  if (!parameters.pads.empty()) node.attributes.emplace_back("pads", parameters.pads);
  if (!parameters.dilations.empty())
    node.attributes.emplace_back("dilations", parameters.dilations);
  std::vector<Tensor> operands = {x, weights};
  if (bias) operands.push_back(*bias);
  return RunNode(std::move(node), operands, options);
}

}  // namespace sluice::eager
