#include "kernels/stock/attention/score_changes.h"

#include <cmath>

namespace sluice {

std::optional<ScaleAndMask> AsScaleAndMask(const ops::ScoreChange& change,
                                           std::span<const Layout> extras) {
  const Formula& formula = change.formula;
  ScaleAndMask result;
  int scores = 0;
  for (int index = formula.inputs(); index < std::ssize(formula.terms()); scores = index++) {
    const Formula::Term& term = formula.terms()[index];
    if (result.mask || term.function == nullptr || term.arguments.size() != 2) return std::nullopt;
    const std::string_view name = term.function->name;
    const size_t side = name != "Div" && term.arguments[1] == scores ? 1 : 0;
    const int other = term.arguments[1 - side];
    if (term.arguments[side] != scores || other == 0 || other >= formula.inputs())
      return std::nullopt;

    const Operand extra = change.extras[other - 1];
    if (name == "Add" && extras[other - 1].strides.back() == 1) {
      result.mask = other - 1;
    } else if ((name == "Mul" || name == "Div") && scores == 0 && extra.is_constant() &&
               extra.size() == 1) {
      result.scale = static_cast<float>(name == "Mul" ? extra.number() : 1 / extra.number());
      if (!std::isnormal(result.scale)) return std::nullopt;
    } else {
      return std::nullopt;
    }
  }
  return result;
}

ScoreLoop::ScoreLoop(const Formula& formula, std::span<const Layout> extras, const Shape& block,
                     int64_t last_rows)
    : extras_(formula.inputs() - 1), rows_(block[0]) {
  if (std::ssize(formula.terms()) == formula.inputs()) return;
  std::vector<Layout> layouts(2, Contiguous(DType::kFloat32, block));
  layouts.insert(layouts.end(), extras.begin(), extras.begin() + extras_);
  for (const int64_t rows : {rows_, last_rows}) {
    for (Layout& layout : layouts) layout.shape[0] = rows;
    loops_.emplace_back(formula, layouts);
    if (last_rows == rows_) break;
  }
}

void ScoreLoop::Run(float* scores, int64_t rows,
                    absl::FunctionRef<const std::byte*(int)> extra) const {
  if (loops_.empty()) return;
  std::array<const void*, FormulaLoop::kMaxTerms> inputs;
  inputs[0] = scores;
  for (int i = 0; i < extras_; ++i) inputs[1 + i] = extra(i);
  SerialTeam alone;
  loops_[rows == rows_ ? 0 : 1].Run(std::span(inputs).first(1 + extras_), scores, alone);
}

}  // namespace sluice
