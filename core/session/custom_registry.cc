#include "core/session/custom_registry.h"

namespace sluice {
namespace {

CustomNode Publish(const Op& op) {
  CustomNode node;
  for (int input = 0; input < op.inputs(); ++input)
    node.inputs.push_back({op.dtype(input), op.shape(input)});
  for (const auto& [name, attribute] : op.node().attributes) {
    const auto convert = [&]<class T>(const T& value) -> CustomNode::Attribute {
      if constexpr (std::is_same_v<T, std::shared_ptr<const Graph>>) {
        Unsupported("a graph as an attribute of a custom op");
      } else {
        return value;
      }
    };
    node.attributes.emplace(name, std::visit(convert, attribute));
  }
  return node;
}

Rule RuleOf(const CustomOp& custom) {
  return [infer = custom.infer](const Op& op) {
    CustomNode node = Publish(op);
    Analysis analysis;
    for (CustomNode::Type& type : OrThrow(infer(node)))
      analysis.outputs.push_back({type.dtype, std::move(type.shape)});
    analysis.parameters = std::move(node);
    return analysis;
  };
}

KernelMaker MakerOf(CustomKernelMaker make) {
  return [make = std::move(make)](KernelBuilder& builder) -> Kernel {
    for (int input = 0; input < builder.inputs(); ++input) builder.DemandContiguous(input);
    CustomKernel kernel = OrThrow(make(builder.parameters<CustomNode>(), builder.team()));
    Require(kernel != nullptr, "its kernel is an empty function");
    return [kernel = std::move(kernel)](const Call& call) {
      OrThrow(kernel({call.inputs, call.outputs, call.team}));
    };
  };
}

absl::StatusOr<Estimate> AlwaysFaster(const KernelBuilder& /*task*/) { return Estimate(); }

}  // namespace

CustomRegistry::CustomRegistry(Registry builtin, std::span<const CustomOp> ops)
    : registry_(std::move(builtin)) {
  for (const CustomOp& op : ops) {
    const std::string& name = names_.emplace_back(absl::StrCat(op.domain, ".", op.name));
    Require(!op.domain.empty() && op.domain != "ai.onnx" && !op.name.empty(), "the custom op '",
            name, "' needs a name, and a domain of its own");
    Require(op.infer && op.stock, "the custom op '", name, "' needs both `infer` and `stock`");
    registry_.Add(
        {.name = name, .inputs = {0, kVariadic}, .rule = RuleOf(op), .stock = MakerOf(op.stock)});
    if (op.onednn) registry_.AddOneDnn(name, {AlwaysFaster, MakerOf(op.onednn)});
  }
}

}  // namespace sluice
