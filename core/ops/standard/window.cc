#include "core/ops/standard/window.h"

#include <limits>

#include "core/ops/typed_node.h"

namespace sluice {
namespace {

enum AutoPad : uint8_t { kNotSet, kValid, kSameUpper, kSameLower };

// Small enough that products of two of them cannot overflow.
constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();

void CheckList(std::string_view name, std::span<const int64_t> values, size_t count,
               int64_t least) {
  Require(values.size() == count, name, " is ", Dims{values}, ": expected ", count, " values");
  Require(std::ranges::all_of(values,
                              [&](int64_t value) { return value >= least && value <= kLargest; }),
          name, " is ", Dims{values}, ": expected values from ", least, " to ", kLargest);
}

Ints List(const TypedNode& node, std::string_view attribute, size_t count, int64_t least) {
  Ints values = node.GetOr(attribute, Ints(count, least));
  CheckList(attribute, values, count, least);
  return values;
}

Window ParseAttributes(const TypedNode& node, std::span<const int64_t> input,
                       std::span<const int64_t> kernel) {
  const size_t rank = input.size();
  CheckList("the image's size", input, rank, 0);
  CheckList("the kernel's shape", kernel, rank, 1);
  CheckShape({kernel.begin(), kernel.end()});
  const Ints strides = List(node, "strides", rank, 1);
  const Ints dilations = List(node, "dilations", rank, 1);
  const Ints pads = List(node, "pads", 2 * rank, 0);
  Window window;
  for (size_t i = 0; i < rank; ++i) {
    window.axes.push_back(
        {input[i], 0, kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]});
    Require(window.axes.back().extent() <= kLargest, "the dilated kernel is too large");
  }
  return window;
}

AutoPad ParseAutoPad(const TypedNode& node) {
  return static_cast<AutoPad>(
      node.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

void SharePadding(int64_t total, AutoPad mode, WindowAxis& axis) {
  const int64_t half = total >> 1;  // Rounded down, even when negative.
  axis.pad_before = mode == kSameUpper ? half : total - half;
  axis.pad_after = total - axis.pad_before;
}

}  // namespace

Ints Window::Each(int64_t WindowAxis::* field) const {
  Ints values;
  for (const WindowAxis& axis : axes) values.push_back(axis.*field);
  return values;
}

Shape Window::OutputShape(int64_t batch, int64_t channels) const {
  Shape shape = Each(&WindowAxis::output);
  shape.insert(shape.begin(), {batch, channels});
  CheckShape(shape);
  return shape;
}

Window ParseWindow(const TypedNode& node, std::span<const int64_t> input,
                   std::span<const int64_t> kernel) {
  Window window = ParseAttributes(node, input, kernel);
  const AutoPad mode = ParseAutoPad(node);
  for (WindowAxis& axis : window.axes) {
    if (mode == kValid) SharePadding(0, mode, axis);
    if (mode == kSameUpper || mode == kSameLower) {
      if (axis.input == 0) continue;  // So is the output.
      const int64_t reach = (CeilDiv(axis.input, axis.stride) - 1) * axis.stride + axis.extent();
      SharePadding(std::max<int64_t>(reach - axis.input, 0), mode, axis);
    }
    const int64_t slack = axis.padded() - axis.extent();
    const bool rounds_up = mode == kNotSet && node.Flag("ceil_mode");
    Require(slack >= (rounds_up ? 1 - axis.stride : 0), "the kernel ", Dims{kernel},
            " does not fit the padded image ", Dims{input});
    axis.output = (rounds_up ? CeilDiv(slack, axis.stride) : slack / axis.stride) + 1;
    // Rounding up never adds a window that starts beyond the image.
    if (rounds_up && axis.Position(axis.output - 1, 0) >= axis.input) --axis.output;
  }
  return window;
}

Window ParseTransposedWindow(const TypedNode& node, std::span<const int64_t> input,
                             std::span<const int64_t> kernel) {
  Window window = ParseAttributes(node, input, kernel);
  const AutoPad mode = ParseAutoPad(node);
  const size_t rank = input.size();
  const Ints extra = List(node, "output_padding", rank, 0);
  Ints sizes = node.GetOr("output_shape", Ints());
  if (sizes.size() == rank + 2) sizes.erase(sizes.begin(), sizes.begin() + 2);
  if (!sizes.empty()) CheckList("output_shape", sizes, rank, 1);

  for (size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = window.axes[i];
    axis.output = axis.input;
    const int64_t full = (axis.output - 1) * axis.stride + axis.extent() + extra[i];
    if (!sizes.empty()) {
      SharePadding(std::max<int64_t>(full - sizes[i], 0), mode, axis);
      axis.pad_after = full - sizes[i] - axis.pad_before;
    } else if (mode != kNotSet) {
      SharePadding(mode == kValid ? 0 : full - axis.output * axis.stride, mode, axis);
    }
    axis.input = full - axis.pad_before - axis.pad_after;
    axis.pad_after -= extra[i];
    Require(axis.input >= 0 && axis.input <= kLargest, "the output would have a size of ",
            axis.input);
  }
  return window;
}

Layout InGroups(Layout weights, int64_t groups) {
  weights.shape[0] /= groups;
  weights.strides.insert(weights.strides.begin(), weights.strides[0] * weights.shape[0]);
  weights.shape.insert(weights.shape.begin(), groups);
  return weights;
}

}  // namespace sluice
