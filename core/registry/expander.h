// Writes a composite op in terms of other ops, once its shapes are known.
//
//   void Softsign(Expander& op) { op.Return(op[0] / (Apply("Abs", op[0]) + 1)); }
//
// What it emits is folded, fused and placed like any other node.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/registry/op.h"

namespace sluice {

// The graph that is being written.
class Emitter {
 public:
  virtual ~Emitter() = default;

  virtual const Operand& operand(ValueId value) const = 0;
  virtual ValueId AddConstant(Tensor tensor) = 0;

  // Emits an op of the newest opset.
  virtual std::vector<ValueId> Emit(std::string_view op, std::vector<ValueId> inputs,
                                    Attributes attributes, int outputs) = 0;

  virtual std::vector<ValueId> Inline(std::shared_ptr<const Graph> graph,
                                      std::span<const ValueId> inputs) = 0;
};

// A value in that graph. One made by default is an input left out.
struct Ref {
  Emitter* graph = nullptr;
  ValueId id = kAbsent;

  DType dtype() const { return graph->operand(id).type.dtype; }
  const Shape& shape() const { return graph->operand(id).type.shape; }
  int64_t rank() const { return std::ssize(shape()); }
  explicit operator bool() const { return id != kAbsent; }
};

class Expander : public Op {
 public:
  Expander(Op op, Emitter& graph, std::span<const ValueId> inputs)
      : Op(std::move(op)), graph_(graph), inputs_(inputs) {}

  Ref operator[](int input) const {
    operand(input);
    return {&graph_, inputs_[input]};
  }

  Ref Optional(int input) const { return has(input) ? (*this)[input] : Ref(); }
  Ref Constant(Tensor tensor) const { return {&graph_, graph_.AddConstant(std::move(tensor))}; }

  // Emits the nodes of `body`, and returns its outputs.
  std::vector<Ref> Inline(std::shared_ptr<const Graph> body, std::span<const Ref> inputs) const {
    std::vector<ValueId> ids;
    for (const Ref input : inputs) ids.push_back(input.id);
    std::vector<Ref> outputs;
    for (const ValueId id : graph_.Inline(std::move(body), ids)) outputs.push_back({&graph_, id});
    return outputs;
  }

  // Sets the next output.
  void Return(Ref value) { results_.push_back(value.id); }

  // Sets the outputs to those of `body`, which takes the node's inputs `first` onward.
  void ReturnBody(std::shared_ptr<const Graph> body, size_t first) {
    results_ = graph_.Inline(std::move(body), inputs_.subspan(first));
  }

  std::vector<ValueId>& results() { return results_; }

 private:
  Emitter& graph_;
  std::span<const ValueId> inputs_;
  std::vector<ValueId> results_;
};

}  // namespace sluice
