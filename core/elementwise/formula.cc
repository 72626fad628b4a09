#include "core/elementwise/formula.h"

#include <algorithm>
#include <numeric>

namespace sluice {
namespace {

Formula::Arguments FirstTerms(size_t count) {
  Formula::Arguments terms(count);
  std::iota(terms.begin(), terms.end(), 0);
  return terms;
}

}  // namespace

Formula::Formula(const std::vector<DType>& inputs) : inputs_(static_cast<int>(inputs.size())) {
  terms_.reserve(inputs.size() + 1);
  for (const DType dtype : inputs) terms_.emplace_back().dtype = dtype;
}

int Formula::Add(Term term) {
  terms_.push_back(std::move(term));
  return static_cast<int>(terms_.size()) - 1;
}

int Formula::Apply(std::string_view name, Arguments arguments) {
  const Function& function = FindFunction(name);
  Require(std::ssize(arguments) == function.arity, name, " takes ", function.arity,
          " operands, not ", arguments.size());
  const bool selects = function.kind == FunctionKind::kSelect;
  Require(!selects || terms_[arguments[0]].dtype == DType::kBool, "the condition is ",
          terms_[arguments[0]].dtype, ": expected bool");

  const DType dtype = terms_[arguments.back()].dtype;
  const DType computed = selects ? dtype : Widened(dtype);
  for (int& argument : std::span(arguments).subspan(selects ? 1 : 0)) {
    Require(terms_[argument].dtype == dtype, "the operands of ", name, " are ",
            terms_[argument].dtype, " and ", dtype, ": expected one type");
    argument = Cast(argument, computed);
  }
  if (function.by_type[static_cast<int>(computed)].loop == nullptr) {
    Invalid(name, " does not take ", dtype, ": expected one of ", function.types());
  }
  if (function.kind == FunctionKind::kPredicate) {
    return Add({DType::kBool, &function, std::move(arguments)});
  }
  return Cast(Add({computed, &function, std::move(arguments)}), dtype);
}

// A narrow type is reached through a float. Between integers the way also leads through a byte,
// so that they wrap around.
int Formula::Cast(int term, DType dtype) {
  const DType from = terms_[term].dtype;
  const auto step = [&](DType to) {
    if (terms_[term].dtype != to) term = Add({to, nullptr, {term}});
  };
  if (from != dtype && (kNarrowTypes.contains(from) || kNarrowTypes.contains(dtype))) {
    constexpr DTypeSet kWhole = kIntegers | kNarrowIntegers;
    if (kNarrowTypes.contains(from)) step(DType::kFloat32);
    if (kWhole.contains(from) && kWhole.contains(dtype)) step(DType::kInt8);
    if (kNarrowTypes.contains(dtype) && terms_[term].dtype != DType::kFloat32)
      step(DType::kFloat64);
  }
  step(dtype);
  return term;
}

int Formula::Append(const Formula& other, std::span<const int> inputs) {
  absl::InlinedVector<int, 16> renumbered(inputs.begin(), inputs.end());
  for (Term term : std::span(other.terms_).subspan(other.inputs_)) {
    for (int& argument : term.arguments) argument = renumbered[argument];
    renumbered.push_back(Add(std::move(term)));
  }
  return renumbered.back();
}

double Formula::cycles() const {
  constexpr double kCastCycles = 0.5;
  double cycles = 0;
  for (const Term& term : std::span(terms_).subspan(inputs_)) {
    const auto width = static_cast<double>(SizeOf(terms_[term.arguments.back()].dtype)) / 4;
    cycles += (term.function != nullptr ? term.function->cycles : kCastCycles) * width;
  }
  return cycles;
}

std::string_view Formula::sole_function() const {
  const Term& last = terms_.back();
  const bool sole = std::ssize(terms_) == inputs_ + 1 && last.function != nullptr &&
                    last.arguments == FirstTerms(inputs_);
  return sole ? last.function->name : "";
}

Formula FormulaOf(std::string_view function, const std::vector<DType>& inputs) {
  Formula formula(inputs);
  formula.Apply(function, FirstTerms(inputs.size()));
  return formula;
}

}  // namespace sluice
