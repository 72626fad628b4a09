// Concat and Pad, which assemble their output from strided copies.

#include <algorithm>
#include <cstring>

#include "core/elementwise/formula_loop.h"
#include "core/tensor/storage.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

Analysis ConcatRule(const Op& op) {
  const int64_t axis = NormalizeAxis(op.Get<int64_t>("axis"), op.rank(0));
  Shape shape = op.shape(0);
  int64_t total = 0;
  for (int input = 0; input < op.inputs(); ++input) {
    op.RequireType(input, {op.dtype(0)});
    op.RequireRank(input, op.rank(0));
    shape[axis] = op.shape(input)[axis];
    op.RequireShape(input, shape);
    total += shape[axis];
    Require(total <= kMaxElements, "the result is too large");
  }
  shape[axis] = total;
  return {.outputs = {{op.dtype(0), std::move(shape)}}, .parameters = axis};
}

// One input's place in the output.
struct Part {
  int input;
  int64_t offset;
  int64_t bytes;
  std::shared_ptr<const FormulaLoop>
      map;  // None for a short run of bytes, of which there may be thousands.
};

Kernel MakeConcat(KernelBuilder& builder) {
  constexpr int64_t kShortRun = 4096;
  const int64_t axis = builder.parameters<int64_t>();
  const DType dtype = builder.dtype(0);
  int largest = 0;
  for (int input = 0; input < builder.inputs(); ++input) {
    if (builder.shape(input)[axis] > builder.shape(largest)[axis]) largest = input;
  }
  builder.Produce(Ordered(dtype, builder.result().shape, AxisOrder(builder.input(largest))));

  std::vector<Part> parts;
  Layout target = builder.output();
  int64_t offset = 0;
  for (int input = 0; input < builder.inputs(); ++input) {
    const Layout& source = builder.input(input);
    target.shape = source.shape;
    Part& part = parts.emplace_back(input, offset, BytesOf(source));
    offset += source.shape[axis] * target.strides[axis] * SizeOf(dtype);
    if (part.bytes == 0 || builder.Embed(input, target, part.offset)) {
      parts.pop_back();
    } else if (part.bytes > kShortRun || !IsContiguous(source) || !IsContiguous(target)) {
      part.map = std::make_shared<const FormulaLoop>(source, target);
    }
  }
  if (parts.empty()) builder.Describe("computed in place");
  return [parts = std::move(parts)](const Call& call) {
    for (const Part& part : parts) {
      if (part.map) {
        part.map->Run(call.inputs[part.input], call.output() + part.offset, call.team);
      } else {
        std::memcpy(call.output() + part.offset, call.inputs[part.input], part.bytes);
      }
    }
  };
}

enum PadMode : uint8_t { kConstant, kReflect, kEdge, kWrap };

// The element that stands at `position`, which is off one end of an axis.
int64_t Source(PadMode mode, int64_t position, int64_t size) {
  if (mode == kEdge || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == kWrap ? size : 2 * (size - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

Ref PadAxis(Ref x, int64_t axis, int64_t before, int64_t after, PadMode mode, Ref fill) {
  const int64_t size = x.shape()[axis];
  const auto border = [&](int64_t first, int64_t count) {
    Shape shape = x.shape();
    shape[axis] = count;
    if (mode == kConstant || count == 0) return Expand(fill, shape);
    Require(size > 0, "an empty axis can be padded with a constant only");
    CheckAllocation(count * 8);
    Ints sources(count);
    for (int64_t i = 0; i < count; ++i) sources[i] = Source(mode, first + i, size);
    return Apply("Gather", {x, List(x, sources)}, {{"axis", axis}});
  };
  return Concat({border(-before, before), x, border(size, after)}, axis);
}

void Pad(Expander& op) {
  const auto mode =
      static_cast<PadMode>(op.Choice("mode", {"constant", "reflect", "edge", "wrap"}));
  const Ints pads = op.IntsOf(1, "pads");
  const Ints axes = op.has(3) ? op.IntsOf(3) : Iota(op.rank(0));
  AxisFlags(axes, op.rank(0));
  Require(pads.size() == 2 * axes.size(), "pads is ", Dims{pads}, ": expected ", 2 * axes.size(),
          " values");
  const Ref fill = op.has(2) ? Reshape(op[2], {}) : Scalar(op[0], op.Float("value", 0));

  Ref x = op[0];
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], x.rank());
    const int64_t size = x.shape()[axis];
    const int64_t before = pads[i];
    const int64_t after = pads[axes.size() + i];
    Require(std::min(before, after) >= -size && std::max(before, after) <= kMaxElements &&
                before + after >= -size,
            "pads ", Dims{pads}, " do not suit the shape ", Dims{op.shape(0)});
    if (before < 0 || after < 0)
      x = Slice(x, axis, std::max<int64_t>(-before, 0), size + std::min<int64_t>(after, 0));
    if (before > 0 || after > 0)
      x = PadAxis(x, axis, std::max<int64_t>(before, 0), std::max<int64_t>(after, 0), mode, fill);
  }
  op.Return(x);
}

}  // namespace

void AddConcatAndPad(Registry& registry) {
  registry.Add(
      {.name = "Concat", .inputs = {1, kVariadic}, .rule = ConcatRule, .stock = MakeConcat});
  registry.Add({.name = "Pad", .inputs = {1, 4}, .composite = Pad, .value_inputs = {1, 3}});
}

}  // namespace sluice
