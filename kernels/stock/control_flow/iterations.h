// What a Loop or Scan carries from one iteration to the next, and what it collects.

#pragma once

#include <span>
#include <vector>

#include "core/ops/standard/control_flow.h"
#include "core/threading/team.h"

namespace sluice {

// The view of `tensor` at one index of an axis, without that axis.
Tensor SliceAt(const Tensor& tensor, int64_t axis, int64_t index);

// With 0 for each size that is left open.
Shape DeclaredShape(const TensorSpec& spec);
DType DeclaredType(const TensorSpec& spec);

// Joins tensors along a new axis. With none, what the body declares is all there is to go by.
Tensor Stack(std::span<const Tensor> steps, int64_t axis, const TensorSpec& declared, Team& team);

class Iterations {
 public:
  // The first outputs of `body` are the next state, and the rest are collected.
  Iterations(const Graph& body, std::vector<Tensor> state);

  const std::vector<Tensor>& state() const { return state_; }

  // Takes the outputs of one run of the body.
  void Record(std::vector<Tensor> results);

  // The final state, then the stacks. With no `orders`, each goes forward along axis 0.
  std::vector<Tensor> Finish(std::span<const ops::Scan::Order> orders, Team& team) &&;

 private:
  const Graph& body_;
  std::vector<Tensor> state_;
  std::vector<std::vector<Tensor>> collected_;
  int64_t collected_bytes_ = 0;
};

}  // namespace sluice
