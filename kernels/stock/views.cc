// Ops that move no data, but give the same elements another shape or other strides.

#include <algorithm>

#include "core/tensor/storage.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

// For a view that any strides allow, and that checks its own arguments.
Analysis ViewBy(const Op& op, std::function<View(const Layout&)> view) {
  Shape shape = view(Contiguous(op.dtype(0), op.shape(0))).layout.shape;
  return {.outputs = {{op.dtype(0), std::move(shape)}}, .view = std::move(view)};
}

Analysis ReshapeTo(const Op& op, Shape shape) {
  return {.outputs = {{op.dtype(0), shape}},
          .view = [shape](const Layout& layout) -> std::optional<View> {
            if (std::optional<Layout> reshaped = Reshaped(layout, shape))
              return View{*std::move(reshaped)};
            return std::nullopt;
          }};
}

Analysis ReshapeRule(const Op& op) {
  op.RequireRank(1, 1);
  Shape shape = op.IntsOf(1);
  for (size_t axis = 0; axis < shape.size() && !op.Flag("allowzero"); ++axis) {
    if (shape[axis] != 0) continue;
    Require(axis < op.shape(0).size(), "the 0 at ", axis, " has no size to copy from ",
            Dims{op.shape(0)});
    shape[axis] = op.shape(0)[axis];
  }
  return ReshapeTo(op, ResolveShape(std::move(shape), op.size(0)));
}

Analysis FlattenRule(const Op& op) {
  const int64_t axis = op.Int("axis", 1) == op.rank(0) ? op.rank(0) : op.Axis(1);
  return ReshapeTo(op, {Product(op.shape(0), 0, axis), Product(op.shape(0), axis, op.rank(0))});
}

Analysis SqueezeRule(const Op& op) {
  const Ints axes = op.IntsOf(1, "axes");
  const std::vector<bool> named = AxisFlags(axes, op.rank(0));
  Shape shape;
  for (int64_t axis = 0; axis < op.rank(0); ++axis) {
    const int64_t size = op.shape(0)[axis];
    Require(!named[axis] || size == 1, "axis ", axis, " of ", Dims{op.shape(0)},
            " is not of size 1");
    if (axes.empty() ? size != 1 : !named[axis]) shape.push_back(size);
  }
  return ReshapeTo(op, std::move(shape));
}

Analysis UnsqueezeRule(const Op& op) {
  const Ints axes = op.IntsOf(1, "axes");
  Shape shape;
  auto size = op.shape(0).begin();
  for (const bool added : AxisFlags(axes, op.rank(0) + std::ssize(axes)))
    shape.push_back(added ? 1 : *size++);
  return ReshapeTo(op, std::move(shape));
}

Analysis TransposeRule(const Op& op) {
  Ints reversed = Iota(op.rank(0));
  std::ranges::reverse(reversed);
  return ViewBy(op, [order = op.Get("perm", reversed)](const Layout& layout) {
    return View{Permuted(layout, order)};
  });
}

Analysis ExpandRule(const Op& op) {
  const Shape asked = op.IntsOf(1);
  CheckShape(asked);
  return ViewBy(op, [shape = BroadcastShapes(op.shape(0), asked)](const Layout& layout) {
    return View{Broadcast(layout, shape)};
  });
}

Analysis SliceRule(const Op& op) {
  Ints starts = op.IntsOf(1, "starts");
  Ints ends = op.IntsOf(2, "ends");
  Ints axes = op.IntsOf(3, "axes");
  Ints steps = op.IntsOf(4, "steps");
  if (axes.empty()) axes = Iota(std::ssize(starts));
  if (steps.empty()) steps.assign(starts.size(), 1);
  Require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps differ in length");
  AxisFlags(axes, op.rank(0));
  for (size_t i = 0; i < axes.size(); ++i) {
    // Unlike Python, ONNX moves a start that is before the first element onto it.
    starts[i] = std::max(starts[i], -op.shape(0)[NormalizeAxis(axes[i], op.rank(0))]);
  }
  return ViewBy(op, [starts = std::move(starts), ends = std::move(ends), axes = std::move(axes),
                     steps = std::move(steps)](const Layout& layout) {
    View view = {layout};
    for (size_t i = 0; i < axes.size(); ++i) SliceAxis(view, axes[i], starts[i], ends[i], steps[i]);
    return view;
  });
}

void Split(Expander& op) {
  const int64_t axis = op.Axis(0);
  const int64_t size = op.shape(0)[axis];
  Ints sizes = op.IntsOf(1, "split");
  if (sizes.empty()) {
    Require(op.Has("num_outputs") || size % op.outputs() == 0, size, " does not divide into ",
            op.outputs(), " equal parts");
    const int64_t part = CeilDiv(size, op.outputs());
    for (int i = 0; i < op.outputs(); ++i)
      sizes.push_back(std::clamp<int64_t>(size - i * part, 0, part));
  }
  Require(std::ssize(sizes) == op.outputs(), "it has ", op.outputs(), " outputs for the sizes ",
          Dims{sizes});
  int64_t start = 0;
  for (const int64_t part : sizes) {
    Require(part >= 0 && part <= size - start, "the sizes ", Dims{sizes}, " do not add up to ",
            size);
    op.Return(Slice(op[0], axis, start, start + part));
    start += part;
  }
  Require(start == size, "the sizes ", Dims{sizes}, " do not add up to ", size);
}

void Tile(Expander& op) {
  op.RequireShape(1, {op.rank(0)});
  const Ints repeats = op.IntsOf(1);
  Shape spaced;
  Shape repeated;
  for (int64_t axis = 0; axis < op.rank(0); ++axis) {
    spaced.insert(spaced.end(), {1, op.shape(0)[axis]});
    repeated.insert(repeated.end(), {repeats[axis], op.shape(0)[axis]});
  }
  const Ref expanded = Expand(Reshape(op[0], spaced), repeated);
  Shape shape = op.shape(0);
  for (int64_t axis = 0; axis < op.rank(0); ++axis) shape[axis] *= repeats[axis];
  op.Return(Reshape(expanded, shape));
}

int64_t BlockSize(const Op& op) {
  op.RequireRank(0, 4);
  const int64_t block = op.Get<int64_t>("blocksize");
  Require(block > 0 && block < 1 << 14, "blocksize is ", block,
          ": expected a small positive number");
  return block;
}

void DepthToSpace(Expander& op) {
  const int64_t b = BlockSize(op);
  const auto [n, c, h, w] =
      std::array{op.shape(0)[0], op.shape(0)[1] / (b * b), op.shape(0)[2], op.shape(0)[3]};
  const Ref moved = op.Choice("mode", {"DCR", "CRD"}) == 0
                        ? Transpose(Reshape(op[0], {n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2})
                        : Transpose(Reshape(op[0], {n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3});
  op.Return(Reshape(moved, {n, c, h * b, w * b}));
}

void SpaceToDepth(Expander& op) {
  const int64_t b = BlockSize(op);
  const auto [n, c, h, w] =
      std::array{op.shape(0)[0], op.shape(0)[1], op.shape(0)[2] / b, op.shape(0)[3] / b};
  const Ref moved = Transpose(Reshape(op[0], {n, c, h, b, w, b}), {0, 3, 5, 1, 2, 4});
  op.Return(Reshape(moved, {n, c * b * b, h, w}));
}

void Dropout(Expander& op) {
  if (op.has(2) && op.IntOf(2) != 0 && (!op.has(1) || op.NumberOf(1) != 0)) {
    Unsupported("Dropout in training mode");
  }
  op.Return(op[0]);
  if (!op.wants(1)) return;
  const Ref kept = op.opset() < 10 ? Scalar(op[0], 1) : op.Constant(Tensor::Scalar(true));
  op.Return(Expand(kept, op.shape(0)));
}

void ShapeOp(Expander& op) {
  View view = {Contiguous(DType::kInt64, {op.rank(0)})};
  SliceAxis(view, 0, op.Int("start", 0), op.Int("end", op.rank(0)), 1);
  op.Return(op.Constant(ViewOf(VectorOf(op.shape(0)), std::move(view))));
}

}  // namespace

void AddViews(Registry& registry) {
  registry.Add({.name = "Identity", .composite = [](Expander& op) { op.Return(op[0]); }});
  registry.Add({.name = "Reshape", .inputs = {2}, .rule = ReshapeRule, .value_inputs = {1}});
  registry.Add({.name = "Flatten", .rule = FlattenRule});
  registry.Add({.name = "Squeeze", .inputs = {1, 2}, .rule = SqueezeRule, .value_inputs = {1}});
  registry.Add({.name = "Unsqueeze", .inputs = {1, 2}, .rule = UnsqueezeRule, .value_inputs = {1}});
  registry.Add({.name = "Transpose", .rule = TransposeRule});
  registry.Add({.name = "Expand", .inputs = {2}, .rule = ExpandRule, .value_inputs = {1}});
  registry.Add(
      {.name = "Slice", .inputs = {1, 5}, .rule = SliceRule, .value_inputs = {1, 2, 3, 4}});
  registry.Add({.name = "Split", .inputs = {1, 2}, .composite = Split, .value_inputs = {1}});
  registry.Add({.name = "Tile", .inputs = {2}, .composite = Tile, .value_inputs = {1}});
  registry.Add({.name = "DepthToSpace", .composite = DepthToSpace});
  registry.Add({.name = "SpaceToDepth", .composite = SpaceToDepth});
  registry.Add({.name = "Dropout",
                .inputs = {1, 3},
                .types = kFloats,
                .composite = Dropout,
                .value_inputs = {1, 2}});
  registry.Add({.name = "Shape", .composite = ShapeOp, .type_only_inputs = {0}});
  registry.Add(
      {.name = "Size",
       .composite = [](Expander& op) { op.Return(op.Constant(Tensor::Scalar(op.size(0)))); },
       .type_only_inputs = {0}});
}

}  // namespace sluice
