// Concat and Pad, which assemble their output from parts.

#include "core/ops/standard/assembly.h"

#include <algorithm>

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

ops::Concat InferConcat(const TypedNode& node, const Operands& parts) {
  const Operand first = parts.front();
  const int64_t axis = node.Axis(first);
  Shape shape = first.shape();
  int64_t total = 0;
  for (const Operand part : parts) {
    part.RequireTypeOf(first);
    part.RequireRank(first.rank());
    shape[axis] = part.shape()[axis];
    part.RequireShape(shape);
    total += shape[axis];
    Require(total <= kMaxElements, "the result is too large");
  }
  shape[axis] = total;
  return {.outputs = {{first.dtype(), std::move(shape)}}, .parts = parts, .axis = axis};
}

enum class PadMode : uint8_t { kConstant, kReflect, kEdge, kWrap };

// What is added at each end of an axis. A negative amount crops.
struct Margins {
  int64_t before = 0;
  int64_t after = 0;
};

// One for each axis of `data`. Of two for one axis the last holds, as in ONNX Runtime.
std::vector<Margins> MarginsOf(Operand data, const Ints& pads, const Ints& axes) {
  Require(pads.size() == 2 * axes.size(), "pads is ", Dims{pads}, ": expected ", 2 * axes.size(),
          " values");
  std::vector<Margins> margins(data.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], data.rank());
    const int64_t before = pads[i];
    const int64_t after = pads[axes.size() + i];
    Require(std::min(before, after) >= -kMaxElements && std::max(before, after) <= kMaxElements &&
                before + after >= -data.shape()[axis],
            "pads ", Dims{pads}, " do not suit the shape ", Dims{data.shape()});
    margins[axis] = {before, after};
  }
  return margins;
}

// The element that stands at `position`, which is off one end of an axis.
int64_t SourceOf(int64_t position, int64_t size, PadMode mode) {
  if (mode == PadMode::kEdge || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == PadMode::kWrap ? size : 2 * (size - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

// What stands at `count` positions from `first`, all of them off one end of the axis.
Operand Border(Operand x, int64_t axis, int64_t first, int64_t count, PadMode mode, Operand fill) {
  Shape shape = x.shape();
  const int64_t size = std::exchange(shape[axis], count);
  if (mode == PadMode::kConstant || count == 0) return Expand(fill, shape);
  Require(size > 0, "an empty axis can be padded with a constant only");
  CheckAllocation(count * SizeOf(DType::kInt64));
  Ints sources(count);
  for (int64_t i = 0; i < count; ++i) sources[i] = SourceOf(first + i, size, mode);
  return Apply("Gather", {x, List(x, sources)}, {{"axis", axis}});
}

Operand PadAxis(Operand x, int64_t axis, Margins margins, PadMode mode, Operand fill) {
  const int64_t size = x.shape()[axis];
  const int64_t start = std::clamp<int64_t>(-margins.before, 0, size);
  const int64_t kept = std::clamp<int64_t>(size + margins.after, start, size) - start;
  if (kept < size) x = Slice(x, axis, start, start + kept);

  // Cropping that goes past the data eats into the other end's border.
  const int64_t added = size + margins.before + margins.after - kept;
  if (added == 0) return x;
  const int64_t before = std::clamp<int64_t>(margins.before, 0, added);
  return Concat({Border(x, axis, -before, before, mode, fill), x,
                 Border(x, axis, kept, added - before, mode, fill)},
                axis);
}

Operand Pad(const TypedNode& node, Operand data, Operand pads, Operand value, Operand axes) {
  const auto mode =
      static_cast<PadMode>(node.Choice("mode", {"constant", "reflect", "edge", "wrap"}));
  const std::vector<Margins> margins =
      MarginsOf(data, node.IntsOf(pads, "pads"), axes ? axes.ints() : Iota(data.rank()));
  if (value) value.RequireTypeOf(data);
  const Operand fill = value ? Reshape(value, {}) : Scalar(data, node.GetOr("value", 0.0F));
  for (int64_t axis = 0; axis < data.rank(); ++axis)
    data = PadAxis(data, axis, margins[axis], mode, fill);
  return data;
}

}  // namespace

void DefineAssembly(OpRegistry& ops) {
  ops.Define("Concat")
      .Input("inputs", kTensorTypes | kVariadic)
      .Output("concat_result")
      .Attribute("axis", AttributeKind::kInt, kRequired)
      .Extends("inputs", "concat_result")
      .Rule(InferConcat);
  ops.Define("Pad")
      .Input("data", kTensorTypes)
      .Input("pads", kReadsValues | Since(11))
      .Input("constant_value", kTensorTypes | kOptional | Since(11))
      .Input("axes", kOptional | kReadsValues | Since(18))
      .Output("output")
      .Attribute("mode", "constant")
      .Attribute("pads", AttributeKind::kInts, kRequired | Before(11))
      .Attribute("value", 0.0F, Before(11))
      .Expand(Pad);
}

}  // namespace sluice
