// Views, copies and elementwise functions.

#include <limits>
#include <variant>

#include "core/eager/destination.h"
#include "core/eager/eager.h"
#include "core/eager/recent_plans.h"
#include "core/elementwise/formula_loop.h"
#include "core/tensor/storage.h"

namespace sluice::eager {
namespace {

// Each element is read before it is written, so an output may be exactly an input.
bool Clobbers(const Tensor& target, const Tensor& input, const Layout& broadcast) {
  const bool coincide = target.data() == input.data() &&
                        SizeOf(target.dtype()) == SizeOf(input.dtype()) &&
                        SameOffsets(target.layout(), broadcast);
  return !coincide && MayShareMemory(target, input);
}

using Operation = std::variant<std::string_view, DType>;  // A function, or a cast to that type.

struct Plan {
  std::vector<Layout> layouts;  // The result's, and then the operands' as they are broadcast.
  FormulaLoop loop;
};

Formula FormulaFor(const Operation& operation, Operands operands) {
  std::vector<DType> dtypes;
  for (const Tensor* operand : operands) dtypes.push_back(operand->dtype());
  if (const auto* function = std::get_if<std::string_view>(&operation))
    return FormulaOf(*function, dtypes);
  Formula formula(dtypes);
  formula.Cast(0, std::get<DType>(operation));
  return formula;
}

Plan MakePlan(const Operation& operation, Operands operands, const Output& output) {
  Shape shape;
  for (const Tensor* operand : operands) shape = BroadcastShapes(shape, operand->shape());
  if (output.into && std::holds_alternative<DType>(operation)) shape = output.into->shape();
  const Formula formula = FormulaFor(operation, operands);
  CheckShape(shape);

  std::vector<Layout> layouts(1 + operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    layouts[i + 1] = Broadcast(operands[i]->layout(), shape);
  layouts[0] =
      ResultLayout(output, LayoutLike(formula.result_type(), std::span(layouts).subspan(1)));
  FormulaLoop loop(formula, layouts);
  return {std::move(layouts), std::move(loop)};
}

Fingerprint KeyOf(const Operation& operation, Operands operands) {
  Fingerprint key;
  key.Add({static_cast<int64_t>(operation.index()), std::ssize(operands)});
  if (const auto* function = std::get_if<std::string_view>(&operation)) {
    key.AddList<char>(*function);
  } else {
    key.Add({static_cast<int64_t>(std::get<DType>(operation))});
  }
  for (const Tensor* operand : operands) key.AddLayout(operand->layout());
  return key;
}

Tensor Evaluate(const Operation& operation, Operands operands, const Output& output) {
  Fingerprint key = KeyOf(operation, operands);
  const auto plan = RecentPlan(key, output, [&] { return MakePlan(operation, operands, output); });

  std::array<const void*, kMaxArity> sources = {};
  for (size_t i = 0; i < operands.size(); ++i) {
    sources[i] = operands[i]->data();
    if (!output.into || !Clobbers(*output.into, *operands[i], plan->layouts[i + 1])) continue;
    const Tensor copy = OrThrow(Copy(*operands[i]));
    std::vector<const Tensor*> safer(operands.begin(), operands.end());
    safer[i] = &copy;
    return Evaluate(operation, safer, output);
  }
  Tensor target = Destination(output, plan->layouts[0]);
  Compute(plan->loop.cost(), [&](Team& team) { plan->loop.Run(sources, target.data(), team); });
  return target;
}

}  // namespace

Result Permute(const Tensor& x, const std::vector<int64_t>& order) {
  return Catching([&] { return ViewOf(x, {Permuted(x.layout(), order)}); });
}

Result Expand(const Tensor& x, const Shape& shape) {
  return Catching([&] {
    CheckShape(shape);
    return ViewOf(x, {Broadcast(x.layout(), shape)});
  });
}

Result Slice(const Tensor& x, int64_t axis, const Range& range) {
  return Catching([&] {
    const int64_t beyond =
        range.step > 0 ? std::numeric_limits<int64_t>::max() : -std::numeric_limits<int64_t>::max();
    View view = {x.layout()};
    SliceAxis(view, axis, range.start.value_or(-beyond), range.stop.value_or(beyond), range.step);
    return ViewOf(x, std::move(view));
  });
}

Result Reshape(const Tensor& x, const Shape& shape) {
  return Catching([&] {
    const Shape resolved = ResolveShape(shape, x.size());
    if (std::optional<Layout> layout = Reshaped(x.layout(), resolved))
      return ViewOf(x, {*std::move(layout)});
    return ViewOf(OrThrow(Copy(x, {.contiguous = true})), {Contiguous(x.dtype(), resolved)});
  });
}

Result Copy(const Tensor& x, const Output& output) { return Cast(x, x.dtype(), output); }

Result Cast(const Tensor& x, DType dtype, const Output& output) {
  return Catching([&] { return Evaluate(dtype, std::array{&x}, output); });
}

Result Apply(std::string_view function, const std::vector<const Tensor*>& operands,
             const Output& output) {
  return Catching([&] {
    for (const Tensor* operand : operands)
      Require(operand != nullptr, "an operand of ", function, " is null");
    return Evaluate(function, operands, output);
  });
}

}  // namespace sluice::eager
