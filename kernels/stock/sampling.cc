// GridSample and RoiAlign, which interpolate an image at places that the data chooses.

#include <array>
#include <cmath>

#include "kernels/stock/families.h"
#include "kernels/stock/interpolation.h"

namespace sluice {
namespace {

// One pixel's share in a sample. All channels have the same.
struct Share {
  int64_t pixel;
  double weight;
};

template <class T>
double Weigh(const T* plane, std::span<const Share> shares) {
  double sum = 0;
  for (const Share& share : shares) sum += share.weight * plane[share.pixel];
  return sum;
}

class GridSampler {
 public:
  explicit GridSampler(const Op& op)
      : sizes_(op.shape(0).begin() + 2, op.shape(0).end()),
        taps_(std::array{
            2, 2, 1, 4,
            4}[op.Choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})]),
        padding_(
            static_cast<Padding>(op.Choice("padding_mode", {"zeros", "border", "reflection"}))),
        aligns_corners_(op.Flag("align_corners")) {}

  // `point` runs from -1 to 1 along each axis, the last axis first.
  template <class T>
  void FindShares(const T* point, std::vector<Share>& shares) const {
    shares.assign(1, {0, 1});
    for (size_t axis = 0; axis < sizes_.size(); ++axis) {
      const auto size = static_cast<double>(sizes_[axis]);
      const double unit = (point[sizes_.size() - 1 - axis] + 1.0) / 2;
      double source = aligns_corners_ ? unit * (size - 1) : unit * size - 0.5;
      if (taps_ != 4) source = Confine(source, size);
      const double first =
          taps_ == 1 ? std::nearbyint(source) : std::floor(source) - (taps_ == 4 ? 1 : 0);

      const size_t before = shares.size();
      for (int tap = 0; tap < taps_; ++tap) {
        const double distance = first + tap - source;
        const double weight = taps_ == 1   ? 1
                              : taps_ == 2 ? LinearWeight(distance)
                                           : CubicWeight(distance, -0.75);
        const double place = Confine(first + tap, size);
        for (size_t i = 0; i < before && place >= 0 && place < size; ++i) {
          shares.push_back({shares[i].pixel * sizes_[axis] + static_cast<int64_t>(place),
                            shares[i].weight * weight});
        }
      }
      shares.erase(shares.begin(), shares.begin() + static_cast<ptrdiff_t>(before));
    }
  }

 private:
  enum Padding : uint8_t { kZeros, kBorder, kReflection };

  double Confine(double place, double size) const {
    if (padding_ == kZeros) return place;
    const double low = aligns_corners_ ? 0 : -0.5;
    const double span = size - 1 - 2 * low;
    if (padding_ == kReflection && span > 0)
      place = low + std::abs(std::remainder(place - low, 2 * span));
    return std::max(std::min(place, size - 1), 0.0);
  }

  Shape sizes_;
  int taps_;
  Padding padding_;
  bool aligns_corners_;
};

Analysis GridSampleRule(const Op& op) {
  op.RequireRank(0, 3, 8);
  op.RequireRank(1, op.rank(0));
  op.RequireType(1, {op.dtype(0)});
  const Shape& x = op.shape(0);
  const Shape& grid = op.shape(1);
  const int64_t axes = op.rank(0) - 2;
  Require(grid[0] == x[0] && grid.back() == axes, "the grid ", Dims{grid},
          " does not suit the image ", Dims{x});
  Shape shape(grid.begin(), grid.end() - 1);
  shape.insert(shape.begin() + 1, x[1]);
  const Cost each = {.cycles = 100 + 12 * static_cast<double>(x[1])};
  const int64_t points = Product(grid, 1, grid.size() - 1);

  const auto kernel_for = [&]<class T>(T) -> Kernel {
    return [=, sampler = GridSampler(op), images = x[0], channels = x[1],
            pixels = Product(x, 2, x.size())](const Call& call) {
      call.team.ParallelFor(images * points, each, [&](int64_t begin, int64_t end) {
        thread_local std::vector<Share> shares;
        for (int64_t at = begin; at < end; ++at) {
          sampler.FindShares(call.input<T>(1) + at * axes, shares);
          for (int64_t plane = at / points * channels; plane < (at / points + 1) * channels;
               ++plane) {
            call.output<T>()[plane * points + at % points] =
                static_cast<T>(Weigh(call.input<T>(0) + plane * pixels, shares));
          }
        }
      });
    };
  };
  return {.outputs = {{op.dtype(0), std::move(shape)}},
          .cost = each * static_cast<double>(x[0] * points),
          .kernel = Visit(kFloatTypes, op.dtype(0), kernel_for)};
}

class RoiSampler {
 public:
  explicit RoiSampler(const Op& op)
      : image_(op.shape(0)),
        bins_({op.Int("output_height", 1), op.Int("output_width", 1)}),
        ratio_(op.Int("sampling_ratio", 0)),
        scale_(op.Float("spatial_scale", 1)),
        half_pixel_(op.opset() >= 16 && op.Choice("coordinate_transformation_mode",
                                                  {"half_pixel", "output_half_pixel"}) == 0),
        takes_max_(op.Choice("mode", {"avg", "max"}) == 1) {}

  Shape OutputShape(int64_t regions) const { return {regions, image_[1], bins_[0], bins_[1]}; }

  template <class T>
  void Sample(const T* images, const T* box, int64_t image, T* output) const {
    Require(image >= 0 && image < image_[0], "the batch index ", image, " is out of range for ",
            image_[0], " images");
    const int64_t bins = bins_[0] * bins_[1];
    thread_local std::vector<Share> shares;
    for (int64_t bin = 0; bin < bins; ++bin) {
      const std::vector<Share> rows = AxisShares(box[1], box[3], 0, bin / bins_[1]);
      const std::vector<Share> columns = AxisShares(box[0], box[2], 1, bin % bins_[1]);
      shares.clear();
      for (const Share& row : rows) {
        for (const Share& column : columns)
          shares.push_back({row.pixel * image_[3] + column.pixel, row.weight * column.weight});
      }
      for (int64_t channel = 0; channel < image_[1]; ++channel) {
        output[channel * bins + bin] = static_cast<T>(
            Pool(images + (image * image_[1] + channel) * image_[2] * image_[3], shares));
      }
    }
  }

 private:
  // Two for each sample in one bin along one axis.
  std::vector<Share> AxisShares(double from, double to, int axis, int64_t bin) const {
    const double length = half_pixel_ ? (to - from) * scale_ : std::max((to - from) * scale_, 1.0);
    const double bin_length = length / static_cast<double>(bins_[axis]);
    const double samples = ratio_ > 0 ? static_cast<double>(ratio_) : std::ceil(bin_length);
    Require(samples <= 1024, "a region takes over 1024 samples along one axis of a bin");
    const auto size = static_cast<double>(image_[axis + 2]);
    std::vector<Share> shares;
    for (int sample = 0; sample < samples; ++sample) {
      const double source = from * scale_ - (half_pixel_ ? 0.5 : 0) +
                            (static_cast<double>(bin) + (sample + 0.5) / samples) * bin_length;
      const double inside = source >= -1 && source <= size ? 1 : 0;
      const double place = inside != 0 ? std::clamp(source, 0.0, size - 1) : 0;
      const double low = std::floor(place);
      shares.push_back({static_cast<int64_t>(low), inside * (1 - place + low)});
      shares.push_back({static_cast<int64_t>(std::min(low + 1, size - 1)), inside * (place - low)});
    }
    return shares;
  }

  // The standard's maximum is that of the weighted corners, not of the interpolated samples.
  template <class T>
  double Pool(const T* plane, std::span<const Share> shares) const {
    if (shares.empty()) return 0;
    if (!takes_max_) return 4 * Weigh(plane, shares) / static_cast<double>(shares.size());
    double largest = -HUGE_VAL;
    for (const Share& share : shares)
      largest = std::max(largest, share.weight * plane[share.pixel]);
    return largest;
  }

  Shape image_;
  std::array<int64_t, 2> bins_;
  int64_t ratio_;
  double scale_;
  bool half_pixel_;
  bool takes_max_;
};

Analysis RoiAlignRule(const Op& op) {
  op.RequireRank(0, 4);
  Require(op.size(0) > 0, "the image is empty");
  op.RequireType(1, {op.dtype(0)});
  op.RequireType(2, {DType::kInt64});
  const int64_t regions = op.size(2);
  op.RequireShape(1, {regions, 4});
  const RoiSampler sampler(op);
  const Shape shape = sampler.OutputShape(regions);
  CheckShape(shape);
  const int64_t region_size = Product(shape, 1, 4);
  const Cost each = {.cycles = 50 * static_cast<double>(region_size)};
  const auto kernel_for = [&]<class T>(T) -> Kernel {
    return [=](const Call& call) {
      call.team.ParallelFor(regions, each, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          sampler.Sample(call.input<T>(0), call.input<T>(1) + 4 * i, call.input<int64_t>(2)[i],
                         call.output<T>() + i * region_size);
        }
      });
    };
  };
  return {.outputs = {{op.dtype(0), shape}},
          .cost = each * static_cast<double>(regions),
          .kernel = Visit(kFloatTypes, op.dtype(0), kernel_for)};
}

}  // namespace

void AddSampling(Registry& registry) {
  registry.Add({.name = "GridSample",
                .inputs = {2},
                .types = kFloats,
                .rule = GridSampleRule,
                .widens = true});
  registry.Add(
      {.name = "RoiAlign", .inputs = {3}, .types = kFloats, .rule = RoiAlignRule, .widens = true});
}

}  // namespace sluice
