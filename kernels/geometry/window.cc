#include "kernels/geometry/window.h"

#include <limits>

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

Ints List(const Op& op, std::string_view attribute, size_t count, int64_t least) {
  Ints values = op.Get(attribute, Ints(count, least));
  CheckList(attribute, values, count, least);
  return values;
}

Window ParseAttributes(const Op& op, std::span<const int64_t> input,
                       std::span<const int64_t> kernel) {
  const size_t rank = input.size();
  CheckList("the image's size", input, rank, 0);
  CheckList("the kernel's shape", kernel, rank, 1);
  CheckShape({kernel.begin(), kernel.end()});
  const Ints strides = List(op, "strides", rank, 1);
  const Ints dilations = List(op, "dilations", rank, 1);
  const Ints pads = List(op, "pads", 2 * rank, 0);
  Window window;
  for (size_t i = 0; i < rank; ++i) {
    window.axes.push_back(
        {input[i], 0, kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]});
    Require(window.axes.back().extent() <= kLargest, "the dilated kernel is too large");
  }
  return window;
}

AutoPad ParseAutoPad(const Op& op) {
  return static_cast<AutoPad>(
      op.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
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

Window ParseWindow(const Op& op, std::span<const int64_t> input, std::span<const int64_t> kernel) {
  Window window = ParseAttributes(op, input, kernel);
  const AutoPad mode = ParseAutoPad(op);
  for (WindowAxis& axis : window.axes) {
    if (mode == kValid) SharePadding(0, mode, axis);
    if (mode == kSameUpper || mode == kSameLower) {
      const int64_t reach = (CeilDiv(axis.input, axis.stride) - 1) * axis.stride + axis.extent();
      SharePadding(std::max<int64_t>(reach - axis.input, 0), mode, axis);
    }
    const int64_t slack = axis.padded() - axis.extent();
    const bool rounds_up = mode == kNotSet && op.Flag("ceil_mode");
    Require(slack >= (rounds_up ? 1 - axis.stride : 0), "the kernel ", Dims{kernel},
            " does not fit the padded image ", Dims{input});
    axis.output = (rounds_up ? CeilDiv(slack, axis.stride) : slack / axis.stride) + 1;
    // Rounding up never adds a window that starts beyond the image.
    if (rounds_up && axis.Position(axis.output - 1, 0) >= axis.input) --axis.output;
  }
  return window;
}

Window ParseTransposedWindow(const Op& op, std::span<const int64_t> input,
                             std::span<const int64_t> kernel) {
  Window window = ParseAttributes(op, input, kernel);
  const AutoPad mode = ParseAutoPad(op);
  const size_t rank = input.size();
  const Ints extra = List(op, "output_padding", rank, 0);
  Ints sizes = op.Get("output_shape", Ints());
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
    Require(axis.input > 0 && axis.input <= kLargest, "the output would have a size of ",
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

bool IsPlain3x3(const Window& window, int64_t channels) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.dilation == 1 && axis.stride <= 2 && axis.input >= 3 &&
           axis.pad_before <= 1 && axis.pad_after <= 1;
  };
  return window.axes.size() == 2 && std::ranges::all_of(window.axes, is_plain) &&
         channels % 16 == 0;
}

void FindWindowLines(const Window& window, int64_t line, std::vector<WindowLine>& lines) {
  lines.assign(1, {0, 0});
  int64_t pixel_step = window.axes.back().input;
  int64_t tap_step = window.axes.back().kernel;
  for (size_t i = window.axes.size() - 1; i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    const int64_t at = line % axis.output;
    const auto [first, last] = axis.Taps(at);
    // Each line so far is repeated for each tap of this axis, from the back so as to work in place.
    const int64_t inner = std::ssize(lines);
    lines.resize(inner * (last - first));
    for (int64_t j = std::ssize(lines); j-- > 0;) {
      const int64_t tap = first + j / inner;
      lines[j] = {lines[j % inner].pixel + axis.Position(at, tap) * pixel_step,
                  lines[j % inner].tap + tap * tap_step};
    }
    line /= axis.output;
    pixel_step *= axis.input;
    tap_step *= axis.kernel;
  }
}

}  // namespace sluice
