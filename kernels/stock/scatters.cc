// Ops that write by index into a copy of their first input. The updates are applied in order, on
// one thread, since indices may repeat.

#include <cstring>

#include "core/elementwise/function.h"
#include "core/tensor/storage.h"
#include "kernels/stock/families.h"
#include "kernels/stock/indices.h"

namespace sluice {
namespace {

// Applies updates as the `reduction` attribute says.
class Updater {
 public:
  explicit Updater(const Op& op)
      : element_(SizeOf(op.dtype(0))), data_bytes_(BytesOf(op.dtype(0), op.shape(0))) {
    op.RequireType(2, {op.dtype(0)});
    constexpr std::array<std::string_view, 5> kFunctions = {"", "Add", "Mul", "Max", "Min"};
    const int reduction = op.Choice("reduction", {"none", "add", "mul", "max", "min"});
    if (reduction == 0) return;
    combine_ = FindFunction(kFunctions[reduction]).by_type[static_cast<int>(op.dtype(0))];
    if (combine_.loop == nullptr) Unsupported("this reduction on ", op.dtype(0));
  }

  void Begin(const Call& call) const { std::memcpy(call.output(), call.input(0), data_bytes_); }

  // All in elements.
  void Update(const Call& call, int64_t from, int64_t to, int64_t count) const {
    const std::byte* source = call.input(2) + from * element_;
    std::byte* target = call.output() + to * element_;
    if (combine_.loop == nullptr) {
      std::memcpy(target, source, count * element_);
      return;
    }
    const std::array<const void*, 2> arguments = {target, source};
    CallFunction(combine_, std::array{element_, element_, element_}, arguments.data(), target,
                 count);
  }

 private:
  int64_t element_;
  int64_t data_bytes_;
  TypedFunction combine_;
};

Analysis ScatterElementsRule(const Op& op) {
  op.RequireShape(2, op.shape(1));
  const auto kernel = [indexing = ElementIndexing(op), updater = Updater(op),
                       count = op.size(1)](const Call& call) {
    updater.Begin(call);
    indexing.ForEach(call.input<int64_t>(1), 0, count,
                     [&](int64_t i, int64_t offset) { updater.Update(call, i, offset, 1); });
  };
  return {.outputs = {op.type(0)}, .kernel = kernel};
}

Analysis ScatterNdRule(const Op& op) {
  const SliceIndexing indexing(op, 0);
  op.RequireShape(2, indexing.shape);
  const auto kernel = [indexing, updater = Updater(op)](const Call& call) {
    updater.Begin(call);
    for (int64_t tuple = 0; tuple < indexing.tuples; ++tuple) {
      updater.Update(call, tuple * indexing.slice, indexing.Offset(call.input<int64_t>(1), tuple),
                     indexing.slice);
    }
  };
  return {.outputs = {op.type(0)}, .kernel = kernel};
}

// Writes new entries into a key-value cache.
void TensorScatter(Expander& op) {
  const int64_t axis = op.Axis(-2);
  op.RequireRank(1, op.rank(0));
  Ref places = Positions(op[1], axis);
  if (op.has(2)) places = places + AlongAxis(op[2], 0, op.rank(0));
  if (op.Choice("mode", {"linear", "circular"}) == 1) {
    places = Apply("Mod", {places, Scalar(places, static_cast<double>(op.shape(0)[axis]))});
  }
  op.Return(
      Apply("ScatterElements", {op[0], Expand(places, op.shape(1)), op[1]}, {{"axis", axis}}));
}

}  // namespace

void AddScatters(Registry& registry) {
  for (const std::string_view name : {"Scatter", "ScatterElements"}) {
    registry.Add({.name = name,
                  .inputs = {3},
                  .rewrite = WidensIndices,
                  .rule = ScatterElementsRule,
                  .widens = true});
  }
  registry.Add({.name = "ScatterND",
                .inputs = {3},
                .rewrite = WidensIndices,
                .rule = ScatterNdRule,
                .widens = true});
  registry.Add({.name = "TensorScatter", .inputs = {2, 3}, .composite = TensorScatter});
}

}  // namespace sluice
