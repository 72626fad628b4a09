// An expression that is computed for each element.
//
//   Formula formula({DType::kFloat32, DType::kFloat32});   // Terms 0 and 1 are the inputs.
//   formula.Apply("Relu", {formula.Apply("Add", {0, 1})}); // The last term is the result.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/elementwise/function.h"

namespace sluice {

class Formula {
 public:
  using Arguments = absl::InlinedVector<int, kMaxArity>;

  struct Term {
    DType dtype = DType::kFloat32;
    const Function* function = nullptr;  // Null for an input, which has no arguments, and a cast.
    Arguments arguments;
  };

  explicit Formula(const std::vector<DType>& inputs);

  // Each of these returns the term that holds its result, and throws Error if the types are wrong.
  // Half precision is computed in float32 and rounded after each function.
  int Apply(std::string_view function, Arguments arguments);
  int Cast(int term, DType dtype);
  int Append(const Formula& other, std::span<const int> inputs);

  int inputs() const { return inputs_; }
  const std::vector<Term>& terms() const { return terms_; }
  DType result_type() const { return terms_.back().dtype; }
  double cycles() const;

  // The name of its function, if it is exactly one function of the inputs in their order.
  std::string_view sole_function() const;

 private:
  int Add(Term term);

  int inputs_;
  std::vector<Term> terms_;
};

// The formula that applies one function to its inputs.
Formula FormulaOf(std::string_view function, const std::vector<DType>& inputs);

}  // namespace sluice
