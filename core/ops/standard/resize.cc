// Ops that change the size of an image. Interpolation is separable, so each axis in turn becomes a
// few gathers and one fused weighted sum.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/interpolation.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

enum Mode : uint8_t { kNearest, kLinear, kCubic };

// The first of each is what Upsample and Resize-10 do, which have no attribute to choose by.
enum Transform : uint8_t {
  kAsymmetric,
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kCrop,
  kTfHalfPixel
};
enum Rounding : uint8_t { kFloor, kCeil, kPreferFloor, kPreferCeil };

// How far rounding errors may have moved a place, which must not tip it over a boundary.
double Slack(double place) { return std::max(1e-9, 1e-14 * std::abs(place)); }

// A file holds a scale of 1/3 as 0.33333334, by which pixel 1 comes from just short of pixel 3.
// Returns the first convergent of the scale's continued fraction that float32 cannot tell from it.
double IntendedScale(double scale) {
  struct Fraction {
    double above;
    double below;
  };
  Fraction previous = {0, 1};
  Fraction current = {1, 0};
  for (double rest = scale; current.below < 0x1p24 && std::isfinite(rest);) {
    const double whole = std::floor(rest);
    previous = std::exchange(
        current, {whole * current.above + previous.above, whole * current.below + previous.below});
    const double value = current.above / current.below;
    if (static_cast<float>(value) == static_cast<float>(scale)) return value;
    rest = 1 / (rest - whole);
  }
  return scale;
}

struct Axis {
  int64_t index = 0;
  int64_t input = 0;
  int64_t output = 0;
  double scale = 1;
  double crop_start = 0;
  double crop_end = 1;
};

struct Method {
  explicit Method(const TypedNode& node)
      : mode(node.Get<std::string>("mode") == "bilinear"
                 ? kLinear
                 : static_cast<Mode>(node.Choice("mode", {"nearest", "linear", "cubic"}))),
        transform(static_cast<Transform>(
            node.Choice("coordinate_transformation_mode",
                        {"asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                         "align_corners", "tf_crop_and_resize", "tf_half_pixel_for_nn"}))),
        rounding(static_cast<Rounding>(node.Choice(
            "nearest_mode", {"floor", "ceil", "round_prefer_floor", "round_prefer_ceil"}))),
        cubic_slope(node.GetOr("cubic_coeff_a", -0.75F)),
        rounds_up_to_shrink(node.op() == "Resize" && node.opset() < 11),
        antialias(node.Flag("antialias")),
        excludes_outside(node.Flag("exclude_outside")) {}

  // Where in the input an output element lies.
  double Source(const Axis& axis, int64_t index) const {
    const auto at = static_cast<double>(index);
    const auto input = static_cast<double>(axis.input);
    const double exact_output = axis.scale * input;
    const double half_pixel = (at + 0.5) / axis.scale - 0.5;
    const double share = axis.output > 1 ? at / static_cast<double>(axis.output - 1) : 0.5;
    switch (transform) {
      case kHalfPixelSymmetric:
        return half_pixel + input / 2 * (1 - static_cast<double>(axis.output) / exact_output);
      case kPytorchHalfPixel:
        return axis.output > 1 ? half_pixel : 0;
      case kAlignCorners:
        return axis.output > 1 ? share * (input - 1) : 0;
      case kAsymmetric:
        return at / axis.scale;
      case kCrop:
        return (axis.crop_start + share * (axis.crop_end - axis.crop_start)) * (input - 1);
      case kTfHalfPixel:
        return half_pixel + 0.5;
      default:
        return half_pixel;
    }
  }

  double Round(const Axis& axis, double source) const {
    const double slack = Slack(source);
    switch (rounds_up_to_shrink && axis.scale < 1 ? kCeil : rounding) {
      case kPreferFloor:
        return std::ceil(source - 0.5 - slack);
      case kPreferCeil:
        return std::floor(source + 0.5 + slack);
      case kFloor:
        return std::floor(source + slack);
      default:
        return std::ceil(source - slack);
    }
  }

  Mode mode;
  Transform transform;
  Rounding rounding;
  double cubic_slope;
  bool rounds_up_to_shrink;
  bool antialias;
  bool excludes_outside;
};

int64_t OnAxis(double place, const Axis& axis) {
  return std::isnan(place)
             ? 0
             : static_cast<int64_t>(std::clamp(place, 0.0, static_cast<double>(axis.input - 1)));
}

Operand Take(Operand x, const Axis& axis, const Ints& places) {
  return Apply("Gather", {x, List(x, places)}, {{"axis", axis.index}});
}

Operand Interpolate(const TypedNode& node, Operand x, const Axis& axis, const Method& method,
                    const std::vector<double>& sources) {
  const double narrowing = method.antialias ? std::min(axis.scale, 1.0) : 1;
  const double reach = std::ceil((method.mode == kLinear ? 1 : 2) / narrowing);
  Require(reach <= 4096, "the filter would have over 8192 taps");
  const auto taps = static_cast<int64_t>(2 * reach);
  CheckAllocation(taps * axis.output * 16);
  std::vector<Ints> places(taps);
  std::vector<std::vector<double>> weights(taps);
  for (const double source : sources) {
    double total = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const double place = std::floor(source) - reach + 1 + static_cast<double>(tap);
      const double distance = (place - source) * narrowing;
      const bool excluded =
          method.excludes_outside && (place < 0 || place >= static_cast<double>(axis.input));
      places[tap].push_back(OnAxis(place, axis));
      weights[tap].push_back(excluded                 ? 0
                             : method.mode == kLinear ? LinearWeight(distance)
                                                      : CubicWeight(distance, method.cubic_slope));
      total += weights[tap].back();
    }
    for (std::vector<double>& tap : weights) tap.back() /= total;
  }
  Operand sum;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Operand weight =
        AlongAxis(Cast(node.Constant(VectorOf(weights[tap])), x.dtype()), axis.index, x.rank());
    const Operand term = Take(x, axis, places[tap]) * weight;
    sum = sum ? sum + term : term;
  }
  return sum;
}

Operand ResizeAxis(const TypedNode& node, Operand x, const Axis& axis, const Method& method) {
  Require(axis.input > 0 || axis.output == 0, "an empty axis cannot be enlarged");
  CheckAllocation(axis.output * 24);
  std::vector<double> sources(axis.output);
  Ints nearest(axis.output);
  std::vector<bool> outside(axis.output);
  bool moves = axis.output != axis.input;
  for (int64_t at = 0; at < axis.output; ++at) {
    sources[at] = method.Source(axis, at);
    nearest[at] = OnAxis(method.Round(axis, sources[at]), axis);
    const double slack = Slack(sources[at]);
    outside[at] = sources[at] < -slack || sources[at] > static_cast<double>(axis.input - 1) + slack;
    moves = moves || std::abs(sources[at] - static_cast<double>(at)) > slack;
  }
  if (!moves) return x;
  x = method.mode == kNearest || axis.output == 0 ? Take(x, axis, nearest)
                                                  : Interpolate(node, x, axis, method, sources);
  if (method.transform != kCrop) return x;
  return Where(AlongAxis(node.Constant(VectorOf(outside)), axis.index, x.rank()),
               Scalar(x, node.Float("extrapolation_value")), x);
}

void SetSizes(const TypedNode& node, Operand given, std::vector<Axis>& axes) {
  given.RequireShape({std::ssize(axes)});
  const Ints sizes = given.ints();
  CheckShape(sizes);
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].output = sizes[i];
    axes[i].scale =
        static_cast<double>(sizes[i]) / static_cast<double>(std::max<int64_t>(axes[i].input, 1));
  }
  enum Policy : uint8_t { kStretch, kNotLarger, kNotSmaller };
  const int policy =
      node.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == kStretch) return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &Axis::scale);
  const double scale = policy == kNotLarger ? least.scale : most.scale;
  for (Axis& axis : axes) {
    axis.scale = scale;
    axis.output =
        std::llround(std::min(scale * static_cast<double>(axis.input), 2.0 * kMaxElements));
  }
}

void SetScales(const std::vector<double>& scales, const Method& method, std::vector<Axis>& axes) {
  Require(scales.size() == axes.size(), "it has ", scales.size(), " scales: expected ",
          axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const double size = scales[i] * static_cast<double>(axes[i].input);
    Require(scales[i] > 0 && size <= static_cast<double>(kMaxElements), "the scale ", scales[i],
            " is out of range");
    // Rounding as float32 does makes 0.7 times 10 come to 7, but would drop pixels of a huge axis.
    axes[i].output = static_cast<int64_t>(size < 0x1p24 ? static_cast<float>(size) : size);
    // Only the choice of a nearest pixel turns a last bit into another answer.
    axes[i].scale = method.mode == kNearest ? IntendedScale(scales[i]) : scales[i];
  }
}

void SetCrop(Operand roi, std::vector<Axis>& axes) {
  roi.RequireShape({2 * std::ssize(axes)});
  const std::vector<double> bounds = roi.numbers();
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].crop_start = bounds[i];
    axes[i].crop_end = bounds[axes.size() + i];
  }
}

// Those that the attribute "axes" names, or else all.
std::vector<Axis> ChosenAxes(const TypedNode& node, Operand x) {
  x.RequireRank(1, kMaxRank);
  Ints indices = node.GetOr("axes", Ints());
  if (indices.empty()) indices = Iota(x.rank());
  AxisFlags(indices, x.rank());  // Refuses repeats.
  std::vector<Axis> axes;
  for (const int64_t given : indices) {
    const int64_t index = NormalizeAxis(given, x.rank());
    axes.push_back({.index = index, .input = x.shape()[index]});
  }
  return axes;
}

Operand ResizeAxes(const TypedNode& node, Operand x, std::vector<Axis> axes, const Method& method) {
  // Inner axes gather single elements, so they go first, while the tensor is still small.
  std::ranges::sort(axes, std::greater(), &Axis::index);
  const bool rounds = method.mode != kNearest && !kFloats.contains(x.dtype());
  Operand y = rounds ? Cast(x, DType::kFloat64) : x;
  for (const Axis& axis : axes) y = ResizeAxis(node, y, axis, method);
  return rounds ? Cast(Apply("Round", {y}), x.dtype()) : y;
}

Operand Resize(const TypedNode& node, Operand x, Operand roi, Operand scales, Operand sizes) {
  const Method method(node);
  std::vector<Axis> axes = ChosenAxes(node, x);
  if (sizes && sizes.size() > 0) {
    SetSizes(node, sizes, axes);
  } else {
    SetScales(scales.numbers(), method, axes);
  }
  if (method.transform == kCrop) SetCrop(roi, axes);
  return ResizeAxes(node, x, std::move(axes), method);
}

std::vector<double> UpsampleScales(const TypedNode& node, Operand scales) {
  if (scales) return scales.numbers();
  if (!node.Has("scales")) return {1, 1, node.Float("height_scale"), node.Float("width_scale")};
  const auto& listed = node.Get<std::vector<float>>("scales");
  return {listed.begin(), listed.end()};
}

Operand Upsample(const TypedNode& node, Operand x, Operand scales) {
  const Method method(node);
  std::vector<Axis> axes = ChosenAxes(node, x);
  SetScales(UpsampleScales(node, scales), method, axes);
  return ResizeAxes(node, x, std::move(axes), method);
}

// Of an odd difference, the larger half is cut from the end or added there.
Operand CenterCropPad(const TypedNode& node, Operand x, Operand shape) {
  const std::vector<Axis> axes = ChosenAxes(node, x);
  shape.RequireShape({std::ssize(axes)});
  const Ints sizes = shape.ints();
  CheckShape(sizes);
  Ints pads(2 * x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i].index;
    const int64_t excess = axes[i].input - sizes[i];
    if (excess > 0) {
      x = Slice(x, axis, excess / 2, excess / 2 + sizes[i]);
    } else {
      pads[axis] = -excess / 2;
      pads[x.rank() + axis] = -excess - pads[axis];
    }
  }
  return std::ranges::max(pads) > 0 ? Apply("Pad", {x, List(x, pads)}) : x;
}

}  // namespace

void DefineResize(OpRegistry& ops) {
  ops.Define("Resize", 10)
      .Input("X")
      .Input("roi", kOptional | kReadsValues | Since(11))
      .Input("scales", kOptional | kReadsValues)
      .Input("sizes", kOptional | kReadsValues | Since(11))
      .Output("Y")
      .Attribute("antialias", 0, Since(18))
      .Attribute("axes", AttributeKind::kInts, Since(18))
      .Attribute("coordinate_transformation_mode", "half_pixel", Since(11))
      .Attribute("cubic_coeff_a", -0.75F, Since(11))
      .Attribute("exclude_outside", 0, Since(11))
      .Attribute("extrapolation_value", 0.0F, Since(11))
      .Attribute("keep_aspect_ratio_policy", "stretch", Since(18))
      .Attribute("mode", "nearest")
      .Attribute("nearest_mode", "round_prefer_floor", Since(11))
      .Expand(Resize)
      .InFloat32();
  ops.Define("Upsample")
      .Input("X")
      .Input("scales", kReadsValues | Since(9))
      .Output("Y")
      .Attribute("height_scale", AttributeKind::kFloat, kRequired | Before(7))
      .Attribute("width_scale", AttributeKind::kFloat, kRequired | Before(7))
      .Attribute("scales", AttributeKind::kFloats, kRequired | Since(7) | Before(9))
      .Attribute("mode", "nearest")
      .Expand(Upsample)
      .InFloat32();
  ops.Define("CenterCropPad", 18)
      .Input("input_data", kTensorTypes)
      .Input("shape", kReadsValues)
      .Output("output_data")
      .Attribute("axes", AttributeKind::kInts)
      .Expand(CenterCropPad);
}

}  // namespace sluice
