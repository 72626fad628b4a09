// Resize and Upsample. Interpolation is separable, so each axis in turn becomes a few gathers and
// one fused weighted sum.

#include <cmath>

#include "core/tensor/storage.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"
#include "kernels/stock/interpolation.h"

namespace sluice {
namespace {

enum Mode : uint8_t { kNearest, kLinear, kCubic };
enum Transform : uint8_t {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kCrop,
  kTfHalfPixel
};
enum Rounding : uint8_t { kPreferFloor, kPreferCeil, kFloor, kCeil };

struct Axis {
  int64_t index = 0;
  int64_t input = 0;
  int64_t output = 0;
  double scale = 1;
  double crop_start = 0;
  double crop_end = 1;
};

struct Method {
  explicit Method(const Op& op)
      : mode(static_cast<Mode>(op.Get<std::string>("mode", "") == "bilinear"
                                   ? kLinear
                                   : op.Choice("mode", {"nearest", "linear", "cubic"}))),
        cubic_slope(op.Float("cubic_coeff_a", -0.75F)),
        antialias(op.Flag("antialias")),
        excludes_outside(op.Flag("exclude_outside")) {
    if (op.opset() < 11 || op.name() == "Upsample") return;
    transform = static_cast<Transform>(
        op.Choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                   "asymmetric", "tf_crop_and_resize", "tf_half_pixel_for_nn"}));
    rounding = static_cast<Rounding>(
        op.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  }

  // Where in the input an output element lies.
  double Source(const Axis& axis, int64_t index) const {
    const auto at = static_cast<double>(index);
    const auto input = static_cast<double>(axis.input);
    const double exact_output = axis.scale * input;
    const double half_pixel = (at + 0.5) / axis.scale - 0.5;
    const double share = axis.output > 1 ? at / (exact_output - 1) : 0.5;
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

  double Round(double source) const {
    // A source that is whole or half but for rounding must not tip the other way.
    constexpr double kSlack = 1e-9;
    switch (rounding) {
      case kPreferFloor:
        return std::ceil(source - 0.5 - kSlack);
      case kPreferCeil:
        return std::floor(source + 0.5 + kSlack);
      case kFloor:
        return std::floor(source + kSlack);
      default:
        return std::ceil(source - kSlack);
    }
  }

  Mode mode;
  double cubic_slope;
  bool antialias;
  bool excludes_outside;
  Transform transform = kAsymmetric;
  Rounding rounding = kFloor;
};

int64_t OnAxis(double place, const Axis& axis) {
  return std::isnan(place)
             ? 0
             : static_cast<int64_t>(std::clamp(place, 0.0, static_cast<double>(axis.input - 1)));
}

Ref Take(Ref x, const Axis& axis, const Ints& places) {
  return Apply("Gather", {x, List(x, places)}, {{"axis", axis.index}});
}

Ref Interpolate(Expander& op, Ref x, const Axis& axis, const Method& method,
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
  Ref sum;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const Ref weight =
        AlongAxis(Cast(op.Constant(VectorOf(weights[tap])), x.dtype()), axis.index, x.rank());
    const Ref term = Take(x, axis, places[tap]) * weight;
    sum = sum ? sum + term : term;
  }
  return sum;
}

Ref ResizeAxis(Expander& op, Ref x, const Axis& axis, const Method& method) {
  Require(axis.input > 0 || axis.output == 0, "an empty axis cannot be enlarged");
  CheckAllocation(axis.output * 24);
  std::vector<double> sources(axis.output);
  Ints nearest(axis.output);
  std::vector<bool> outside(axis.output);
  bool moves = axis.output != axis.input;
  for (int64_t at = 0; at < axis.output; ++at) {
    sources[at] = method.Source(axis, at);
    nearest[at] = OnAxis(method.Round(sources[at]), axis);
    outside[at] = sources[at] < 0 || sources[at] > static_cast<double>(axis.input - 1);
    moves = moves || std::abs(sources[at] - static_cast<double>(at)) > 1e-9;
  }
  if (!moves) return x;
  x = method.mode == kNearest ? Take(x, axis, nearest) : Interpolate(op, x, axis, method, sources);
  if (method.transform != kCrop) return x;
  return Where(AlongAxis(op.Constant(VectorOf(outside)), axis.index, x.rank()),
               Scalar(x, op.Float("extrapolation_value", 0)), x);
}

void SetSizes(const Op& op, std::vector<Axis>& axes) {
  const Ints sizes = op.IntsOf(3);
  op.RequireShape(3, {std::ssize(axes)});
  CheckShape(sizes);
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].output = sizes[i];
    axes[i].scale =
        static_cast<double>(sizes[i]) / static_cast<double>(std::max<int64_t>(axes[i].input, 1));
  }
  const int policy =
      op.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == 0) return;
  const double scale = (policy == 1 ? std::ranges::min(axes, {}, &Axis::scale)
                                    : std::ranges::max(axes, {}, &Axis::scale))
                           .scale;
  for (Axis& axis : axes) {
    axis.scale = scale;
    axis.output =
        std::llround(std::min(scale * static_cast<double>(axis.input), 2.0 * kMaxElements));
  }
}

void SetScales(const std::vector<double>& scales, std::vector<Axis>& axes) {
  Require(scales.size() == axes.size(), "it has ", scales.size(), " scales: expected ",
          axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const double size = static_cast<float>(scales[i]) * static_cast<float>(axes[i].input);
    Require(scales[i] > 0 && size <= static_cast<double>(kMaxElements), "the scale ", scales[i],
            " is out of range");
    axes[i].scale = scales[i];
    axes[i].output = static_cast<int64_t>(size);
  }
}

std::vector<Axis> ParseAxes(const Op& op, const Method& method) {
  op.RequireRank(0, 1, kMaxRank);
  Ints indices = op.Get("axes", Ints());
  if (indices.empty()) indices = Iota(op.rank(0));
  AxisFlags(indices, op.rank(0));
  std::vector<Axis> axes;
  for (const int64_t index : indices) {
    axes.push_back(
        {NormalizeAxis(index, op.rank(0)), op.shape(0)[NormalizeAxis(index, op.rank(0))]});
  }
  if (op.Has("scales")) {
    const auto& scales = op.Get<std::vector<float>>("scales");
    SetScales({scales.begin(), scales.end()}, axes);
  } else if (op.has(3) && op.size(3) > 0) {
    SetSizes(op, axes);
  } else {
    SetScales(op.NumbersOf(op.opset() < 11 || op.name() == "Upsample" ? 1 : 2), axes);
  }
  if (method.transform != kCrop) return axes;
  op.RequireShape(1, {2 * std::ssize(axes)});
  const std::vector<double> region = op.NumbersOf(1);
  for (size_t i = 0; i < axes.size(); ++i)
    std::tie(axes[i].crop_start, axes[i].crop_end) = std::pair(region[i], region[axes.size() + i]);
  return axes;
}

void Resize(Expander& op) {
  const Method method(op);
  std::vector<Axis> axes = ParseAxes(op, method);
  // Inner axes gather single elements, so they go first, while the tensor is still small.
  std::ranges::sort(axes, std::greater(), &Axis::index);
  const bool rounds = method.mode != kNearest && !kFloats.contains(op.dtype(0));
  Ref x = rounds ? Cast(op[0], DType::kFloat64) : op[0];
  for (const Axis& axis : axes) x = ResizeAxis(op, x, axis, method);
  op.Return(rounds ? Cast(Apply("Round", {x}), op.dtype(0)) : x);
}

}  // namespace

void AddResize(Registry& registry) {
  registry.Add({.name = "Resize",
                .inputs = {1, 4},
                .composite = Resize,
                .value_inputs = {1, 2, 3},
                .widens = true});
  registry.Add({.name = "Upsample",
                .inputs = {1, 2},
                .composite = Resize,
                .value_inputs = {1},
                .widens = true});
}

}  // namespace sluice
