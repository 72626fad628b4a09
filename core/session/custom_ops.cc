#include "core/session/custom_ops.h"

#include <set>

namespace sluice {
namespace {

struct Custom {
  Outputs outputs;
  Operands inputs;
  CustomNode node;
};

Custom InferCustom(const CustomOp& op, const TypedNode& node, const Operands& inputs) {
  Custom custom = {.inputs = inputs};
  for (const Operand input : inputs) custom.node.inputs.push_back({input.dtype(), input.shape()});
  for (const auto& [name, attribute] : node.attributes()) {
    const auto convert = [&]<class T>(const T& value) -> CustomNode::Attribute {
      if constexpr (std::is_same_v<T, std::shared_ptr<const Graph>>) {
        Unsupported("a graph as an attribute of a custom op");
      } else {
        return value;
      }
    };
    custom.node.attributes.emplace(name, std::visit(convert, attribute));
  }
  for (CustomNode::Type& type : OrThrow(op.infer(custom.node))) {
    if (kBoxed.contains(type.dtype)) Unsupported("a custom op that gives ", type.dtype);
    custom.outputs.push_back({type.dtype, std::move(type.shape)});
  }
  return custom;
}

CandidateFor<Custom> CandidateOf(std::string_view op, const CustomKernelMaker& maker) {
  const auto make = [maker](const Custom& custom, KernelBuilder& builder) -> Kernel {
    for (const Operand input : custom.inputs) builder.ReadContiguous(input);
    CustomKernel kernel = OrThrow(maker(custom.node, builder.team()));
    Require(kernel != nullptr, "its kernel is an empty function");
    return [kernel = std::move(kernel)](const Call& call) {
      OrThrow(kernel({call.inputs, call.outputs, call.team}));
    };
  };
  return {.name = op, .make = make, .traits = {.reports_failure = true, .ops = {op}}};
}

}  // namespace

void AddCustomOps(std::span<const CustomOp> custom, OpRegistry& ops, Backend& stock,
                  Backend* onednn) {
  std::set<std::string> names;
  for (const CustomOp& op : custom) {
    const std::string name = absl::StrCat(op.domain, ".", op.name);
    Require(!op.domain.empty() && op.domain != "ai.onnx" && !op.name.empty(), "the custom op '",
            name, "' needs a name, and a domain of its own");
    Require(op.infer && op.stock, "the custom op '", name, "' needs both `infer` and `stock`");
    Require(names.insert(name).second, "the op ", name, " is registered twice");
    const OpDefinition& definition = ops.Define(name)
                                         .Input("inputs", kVariadic | kOptional)
                                         .Output("outputs", TypeSource{.unknown = true}, kVariadic)
                                         .AnyAttributes()
                                         .Rule([op](const TypedNode& node, const Operands& inputs) {
                                           return InferCustom(op, node, inputs);
                                         });
    stock.Offer(CandidateOf(definition.name(), op.stock));
    if (onednn == nullptr || !op.onednn) continue;
    CandidateFor<Custom> preferred = CandidateOf(definition.name(), op.onednn);
    preferred.estimate = [](const Custom&) { return Estimate(); };  // Nothing is cheaper.
    onednn->Offer(std::move(preferred));
  }
}

}  // namespace sluice
