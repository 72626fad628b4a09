// Views, copies and elementwise functions.

#include <limits>

#include "core/eager/destination.h"
#include "core/eager/eager.h"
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

Tensor Evaluate(const Formula& formula, const std::vector<const Tensor*>& operands,
                const Shape& shape, const Output& output) {
  CheckShape(shape);
  std::vector<Layout> layouts(1 + operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    layouts[i + 1] = Broadcast(operands[i]->layout(), shape);
  Tensor target =
      Destination(output, LayoutLike(formula.result_type(), std::span(layouts).subspan(1)));
  layouts[0] = target.layout();

  std::vector<Tensor> copies;
  std::array<const void*, kMaxArity> sources = {};
  for (size_t i = 0; i < operands.size(); ++i) {
    sources[i] = operands[i]->data();
    if (!output.into || !Clobbers(target, *operands[i], layouts[i + 1])) continue;
    copies.push_back(OrThrow(Copy(*operands[i])));
    sources[i] = copies.back().data();
    layouts[i + 1] = Broadcast(copies.back().layout(), shape);
  }
  const FormulaLoop loop(formula, layouts);
  Compute(loop.cost(), [&](Team& team) { loop.Run(sources, target.data(), team); });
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
  return Catching([&] {
    Formula formula({x.dtype()});
    formula.Cast(0, dtype);
    return Evaluate(formula, {&x}, output.into ? output.into->shape() : x.shape(), output);
  });
}

Result Apply(std::string_view function, const std::vector<const Tensor*>& operands,
             const Output& output) {
  return Catching([&] {
    std::vector<DType> dtypes;
    Shape shape;
    for (const Tensor* operand : operands) {
      Require(operand != nullptr, "an operand of ", function, " is null");
      dtypes.push_back(operand->dtype());
      shape = BroadcastShapes(shape, operand->shape());
    }
    return Evaluate(FormulaOf(function, dtypes), operands, shape, output);
  });
}

}  // namespace sluice::eager
