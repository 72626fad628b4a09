// A model's inputs and outputs, and the check of what a caller feeds against them.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "core/session/session.h"

namespace sluice {

class Signature {
 public:
  Signature() = default;
  explicit Signature(const Graph& graph);

  const std::vector<TensorSpec>& required() const { return required_; }
  const std::vector<TensorSpec>& optional() const { return optional_; }
  const std::vector<TensorSpec>& outputs() const { return outputs_; }

  struct Bound {
    std::vector<const Tensor*> tensors;  // The required inputs, then the overridden ones.
    std::vector<std::string> overridden;
  };

  // Throws an Error that says what was expected.
  Bound Bind(const Feeds& feeds) const;

  // A buffer or null for each output, or none at all. Throws likewise.
  std::vector<const Tensor*> BindBuffers(const Feeds& buffers) const;

  // Whether it leaves open the size of a required input's axis other than the first.
  bool HasLengths() const;

  // Tensors without data, if the model fixes the shape of every required input.
  std::optional<std::vector<Tensor>> FixedInputs() const;

 private:
  [[noreturn]] void RefuseNames(const Feeds& feeds) const;

  std::vector<TensorSpec> required_;
  std::vector<TensorSpec> optional_;
  std::vector<TensorSpec> outputs_;
  std::vector<size_t> by_name_;  // The indices of required_, in the order that Feeds has.
  std::map<std::string, size_t, std::less<>> optional_by_name_;
  std::map<std::string, size_t, std::less<>> outputs_by_name_;
};

}  // namespace sluice
