// Ops that move no data, but give the same elements another shape or other strides.

#include <algorithm>
#include <array>

#include "core/ops/compose.h"
#include "core/ops/restride.h"
#include "core/ops/standard/axes.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// For a view that any strides allow, and that checks its own arguments.
Restride ViewBy(Operand x, std::function<View(const Layout&)> view) {
  Shape shape = view(Contiguous(x.dtype(), x.shape())).layout.shape;
  return {.outputs = {{x.dtype(), std::move(shape)}}, .source = x, .view = std::move(view)};
}

Restride ReshapeTo(Operand x, const Shape& shape) {
  return {.outputs = {{x.dtype(), shape}},
          .source = x,
          .view = [shape](const Layout& layout) -> std::optional<View> {
            if (std::optional<Layout> reshaped = Reshaped(layout, shape))
              return View{*std::move(reshaped)};
            return std::nullopt;
          }};
}

int64_t ProductOfPositive(Shape shape) {
  std::erase_if(shape, [](int64_t size) { return size <= 0; });
  CheckShape(shape);
  return Product(shape);
}

Restride InferReshape(const TypedNode& node, Operand data, Operand asked) {
  asked.RequireRank(1);
  Shape shape = asked.ints();
  const bool copies_zeros = !node.Flag("allowzero");
  for (int64_t axis = 0; copies_zeros && axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0) continue;
    Require(axis < data.rank(), "the 0 at ", axis, " has no size to copy from ",
            Dims{data.shape()});
    shape[axis] = data.shape()[axis];
  }
  // Beside a 0, any size would do for the -1. An empty batch should get what a full one does.
  if (std::ranges::count(shape, -1) == 1 && std::ranges::count(shape, 0) > 0)
    *std::ranges::find(shape, -1) = ProductOfPositive(data.shape()) / ProductOfPositive(shape);
  return ReshapeTo(data, ResolveShape(std::move(shape), data.size()));
}

Restride InferFlatten(const TypedNode& node, Operand x) {
  const int64_t axis = node.Int("axis") == x.rank() ? x.rank() : node.Axis(x);
  return ReshapeTo(x, {Product(x.shape(), 0, axis), Product(x.shape(), axis, x.rank())});
}

Restride InferSqueeze(const TypedNode& node, Operand data, Operand axes) {
  const Ints listed = node.IntsOf(axes, "axes");
  const std::vector<bool> named = NamedAxes(listed, data);
  Shape shape;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t size = data.shape()[axis];
    Require(!named[axis] || size == 1, "axis ", axis, " of ", Dims{data.shape()},
            " is not of size 1");
    if (listed.empty() ? size != 1 : !named[axis]) shape.push_back(size);
  }
  return ReshapeTo(data, shape);
}

Restride InferUnsqueeze(const TypedNode& node, Operand data, Operand axes) {
  const Ints listed = node.IntsOf(axes, "axes");
  Shape shape;
  auto size = data.shape().begin();
  for (const bool added : AxisFlags(listed, data.rank() + std::ssize(listed)))
    shape.push_back(added ? 1 : *size++);
  return ReshapeTo(data, shape);
}

Restride InferTranspose(const TypedNode& node, Operand data) {
  Ints reversed = Iota(data.rank());
  std::ranges::reverse(reversed);
  return ViewBy(data, [order = node.GetOr("perm", reversed)](const Layout& layout) {
    return View{Permuted(layout, order)};
  });
}

Restride InferExpand(const TypedNode& /*node*/, Operand x, Operand shape) {
  const Shape asked = shape.ints();
  CheckShape(asked);
  return ViewBy(x, [expanded = BroadcastShapes(x.shape(), asked)](const Layout& layout) {
    return View{Broadcast(layout, expanded)};
  });
}

// What a Slice keeps of one axis.
struct Cut {
  int64_t axis;
  int64_t start;
  int64_t stop;
  int64_t step;
};

// Of two cuts of one axis the last holds, as in ONNX's reference.
std::vector<Cut> CutsOf(Operand data, const Ints& starts, const Ints& ends, Ints axes, Ints steps) {
  const size_t count = starts.size();
  if (axes.empty()) axes = Iota(std::ssize(starts));
  if (steps.empty()) steps.assign(count, 1);
  Require(ends.size() == count && axes.size() == count && steps.size() == count,
          "starts, ends, axes and steps differ in length");
  std::vector<Cut> cuts;
  for (size_t i = 0; i < count; ++i) {
    const int64_t axis = NormalizeAxis(axes[i], data.rank());
    std::erase_if(cuts, [axis](const Cut& cut) { return cut.axis == axis; });
    // Unlike Python, ONNX moves a start that is before the first element onto it.
    cuts.push_back({axis, std::max(starts[i], -data.shape()[axis]), ends[i], steps[i]});
  }
  return cuts;
}

Restride InferSlice(const TypedNode& node, Operand data, Operand starts, Operand ends, Operand axes,
                    Operand steps) {
  std::vector<Cut> cuts = CutsOf(data, node.IntsOf(starts, "starts"), node.IntsOf(ends, "ends"),
                                 node.IntsOf(axes, "axes"), steps ? steps.ints() : Ints());
  return ViewBy(data, [cuts = std::move(cuts)](const Layout& layout) {
    View view = {layout};
    for (const Cut& cut : cuts) SliceAxis(view, cut.axis, cut.start, cut.stop, cut.step);
    return view;
  });
}

// With `num_outputs`, the last parts may be smaller.
Ints EvenSplit(const TypedNode& node, int64_t size) {
  const int parts = node.outputs();
  Require(parts > 0 && (node.Has("num_outputs") || size % parts == 0), size,
          " does not divide into ", parts, " equal parts");
  const int64_t full = CeilDiv(size, parts);
  Ints sizes(parts);
  for (int i = 0; i < parts; ++i) sizes[i] = std::clamp<int64_t>(size - i * full, 0, full);
  return sizes;
}

Operands Split(const TypedNode& node, Operand x, Operand split) {
  const int64_t axis = node.Axis(x);
  const int64_t size = x.shape()[axis];
  Require(node.GetOr<int64_t>("num_outputs", node.outputs()) == node.outputs(),
          "num_outputs disagrees with its ", node.outputs(), " outputs");
  Ints sizes = node.IntsOf(split, "split");
  if (sizes.empty()) sizes = EvenSplit(node, size);
  Require(std::ssize(sizes) == node.outputs(), "it has ", node.outputs(), " outputs for the sizes ",
          Dims{sizes});
  Operands parts;
  int64_t start = 0;
  for (const int64_t part : sizes) {
    Require(part >= 0 && part <= size - start, "the sizes ", Dims{sizes}, " do not add up to ",
            size);
    parts.push_back(Slice(x, axis, start, start + part));
    start += part;
  }
  Require(start == size, "the sizes ", Dims{sizes}, " do not add up to ", size);
  return parts;
}

Operand Tile(const TypedNode& /*node*/, Operand x, Operand repeats) {
  repeats.RequireShape({x.rank()});
  const Ints times = repeats.ints();
  Shape spaced;
  Shape repeated;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    spaced.insert(spaced.end(), {1, x.shape()[axis]});
    repeated.insert(repeated.end(), {times[axis], x.shape()[axis]});
  }
  const Operand expanded = Expand(Reshape(x, spaced), repeated);
  Shape shape = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis) shape[axis] *= times[axis];
  return Reshape(expanded, shape);
}

int64_t BlockSize(const TypedNode& node) {
  const int64_t block = node.Int("blocksize");
  Require(block > 0 && block < 1 << 14, "blocksize is ", block,
          ": expected a small positive number");
  return block;
}

// Whether a channel's number has its place in the block as its leading digits.
bool BlockComesFirst(const TypedNode& node) { return node.Choice("mode", {"DCR", "CRD"}) == 0; }

std::array<int64_t, 4> ImageSizes(Operand x) {
  x.RequireRank(4);
  return {x.shape()[0], x.shape()[1], x.shape()[2], x.shape()[3]};
}

Operand DepthToSpace(const TypedNode& node, Operand x) {
  const auto [n, depth, h, w] = ImageSizes(x);
  const int64_t b = BlockSize(node);
  Require(depth % (b * b) == 0, depth, " channels do not divide into blocks of ", b, " by ", b);
  const int64_t c = depth / (b * b);
  const Operand moved = BlockComesFirst(node)
                            ? Transpose(Reshape(x, {n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2})
                            : Transpose(Reshape(x, {n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3});
  return Reshape(moved, {n, c, h * b, w * b});
}

Operand SpaceToDepth(const TypedNode& node, Operand x) {
  const auto [n, c, h, w] = ImageSizes(x);
  const int64_t b = BlockSize(node);
  Require(h % b == 0 && w % b == 0, "an image of ", h, " by ", w,
          " does not divide into blocks of ", b, " by ", b);
  const Operand moved =
      Transpose(Reshape(x, {n, c, h / b, b, w / b, b}),
                BlockComesFirst(node) ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4});
  return Reshape(moved, {n, c * b * b, h / b, w / b});
}

Operand ShapeOf(const TypedNode& node, Operand data) {
  View view = {Contiguous(DType::kInt64, {data.rank()})};
  SliceAxis(view, 0, node.GetOr<int64_t>("start", 0), node.GetOr("end", data.rank()), 1);
  return node.Constant(ViewOf(VectorOf(data.shape()), std::move(view)));
}

Operand CountOf(const TypedNode& node, Operand data) {
  return node.Constant(Tensor::Scalar(data.size()));
}

Operand Identity(const TypedNode& /*node*/, Operand x) { return x; }

void DefineRestrides(OpRegistry& ops) {
  ops.Define("Reshape")
      .Input("data", kTensorTypes)
      .Input("shape", kReadsValues)
      .Output("reshaped")
      .Attribute("allowzero", 0, Since(14))
      .Rule(InferReshape);
  ops.Define("Flatten")
      .Input("input", kTensorTypes)
      .Output("output")
      .Attribute("axis", 1)
      .Rule(InferFlatten);
  ops.Define("Squeeze")
      .Input("data", kTensorTypes)
      .Input("axes", kOptional | kReadsValues | Since(13))
      .Output("squeezed")
      .Attribute("axes", AttributeKind::kInts, Before(13))
      .Rule(InferSqueeze);
  ops.Define("Unsqueeze")
      .Input("data", kTensorTypes)
      .Input("axes", kReadsValues | Since(13))
      .Output("expanded")
      .Attribute("axes", AttributeKind::kInts, kRequired | Before(13))
      .Rule(InferUnsqueeze);
  ops.Define("Transpose")
      .Input("data", kTensorTypes)
      .Output("transposed")
      .Attribute("perm", AttributeKind::kInts)
      .Rule(InferTranspose);
  ops.Define("Expand", 8)
      .Input("input", kTensorTypes)
      .Input("shape", kReadsValues)
      .Output("output")
      .Rule(InferExpand);
  ops.Define("Slice")
      .Input("data", kTensorTypes)
      .Input("starts", kReadsValues | Since(10))
      .Input("ends", kReadsValues | Since(10))
      .Input("axes", kOptional | kReadsValues | Since(10))
      .Input("steps", kOptional | kReadsValues | Since(10))
      .Output("output")
      .Attribute("starts", AttributeKind::kInts, kRequired | Before(10))
      .Attribute("ends", AttributeKind::kInts, kRequired | Before(10))
      .Attribute("axes", AttributeKind::kInts, Before(10))
      .Rule(InferSlice);
}

}  // namespace

void DefineViews(OpRegistry& ops) {
  DefineRestrides(ops);
  ops.Define("Identity").Input("input", kAnyValue).Output("output").Expand(Identity);
  ops.Define("Split")
      .Input("input", kTensorTypes)
      .Input("split", kOptional | kReadsValues | Since(13))
      .Output("outputs", kVariadic)
      .Attribute("axis", 0)
      .Attribute("split", AttributeKind::kInts, Before(13))
      .Attribute("num_outputs", AttributeKind::kInt, Since(18))
      .Expand(Split);
  ops.Define("Tile")
      .Input("input", kTensorTypes)
      .Input("repeats", kReadsValues)
      .Output("output")
      .Expand(Tile);
  ops.Define("DepthToSpace")
      .Input("input", kTensorTypes)
      .Output("output")
      .Attribute("blocksize", AttributeKind::kInt, kRequired)
      .Attribute("mode", "DCR", Since(11))
      .Expand(DepthToSpace);
  ops.Define("SpaceToDepth")
      .Input("input", kTensorTypes)
      .Output("output")
      .Attribute("blocksize", AttributeKind::kInt, kRequired)
      .Attribute("mode", "DCR", Since(28))
      .Expand(SpaceToDepth);
  ops.Define("Shape")
      .Input("data", kTensorTypes | kTypeOnly)
      .Output("shape", DType::kInt64)
      .Attribute("start", 0, Since(15))
      .Attribute("end", AttributeKind::kInt, Since(15))
      .Expand(ShapeOf);
  ops.Define("Size")
      .Input("data", kTensorTypes | kTypeOnly)
      .Output("size", DType::kInt64)
      .Expand(CountOf);
}

}  // namespace sluice
