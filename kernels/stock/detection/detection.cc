// Both kernels have their images channels-last, since all channels of a pixel fare alike.

#include "kernels/stock/detection/detection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "core/ops/standard/detection.h"

namespace sluice {
namespace {

class TapSampler {
 public:
  explicit TapSampler(const ops::DeformedTaps& op)
      : axes_(op.window.axes),
        taps_(Product(op.window.Each(&WindowAxis::kernel))),
        pixels_(Product(op.window.Each(&WindowAxis::input))),
        points_(Product(op.window.Each(&WindowAxis::output))),
        channels_(op.image.shape()[1]),
        offset_groups_(op.offset_groups),
        group_size_(channels_ / op.groups),
        offset_group_size_(channels_ / op.offset_groups),
        run_(std::gcd(group_size_, offset_group_size_)) {}

  int64_t points() const { return points_; }

  Cost CostOfPoint() const {
    const auto corners = static_cast<double>(taps_ << axes_.size());
    return {.cycles = corners * static_cast<double>(40 * offset_groups_ + channels_) / 2};
  }

  // Fills in all taps of one output pixel. `index` counts through [images, output pixels].
  template <class T>
  void Sample(int64_t index, const T* images, const T* offsets, const T* mask, T* output) const {
    const int64_t image = index / points_;
    const int64_t point = index % points_;
    const T* const pixels = images + image * pixels_ * channels_;
    output += index * taps_ * channels_;
    std::fill_n(output, taps_ * channels_, 0);
    for (int64_t group = 0; group < offset_groups_; ++group) {
      for (int64_t tap = 0; tap < taps_; ++tap) {
        const int64_t plane = (image * offset_groups_ + group) * taps_ + tap;
        const T* const offset = offsets + plane * std::ssize(axes_) * points_ + point;
        const double scale = mask != nullptr ? mask[plane * points_ + point] : 1;
        for (const Corner& corner : CornersAround(point, tap, offset)) {
          AddChannels(group, tap, pixels + corner.pixel * channels_,
                      static_cast<T>(scale * corner.weight), output);
        }
      }
    }
  }

 private:
  struct Corner {
    int64_t pixel;
    double weight;
  };
  using Corners = absl::InlinedVector<Corner, 8>;

  // Those that lie in the image.
  template <class T>
  Corners CornersAround(int64_t point, int64_t tap, const T* offset) const {
    Corners corners = {{0, 1}};
    int64_t stride = 1;
    for (int64_t i = std::ssize(axes_) - 1; i >= 0; --i) {
      const WindowAxis& axis = axes_[i];
      const int64_t usual = axis.Position(point % axis.output, tap % axis.kernel);
      const double place = static_cast<double>(usual) + offset[i * points_];
      const double below = std::floor(place);
      Corners wider;
      for (const double side : {below, below + 1}) {
        const bool inside = side >= 0 && side < static_cast<double>(axis.input);
        for (size_t each = 0; inside && each < corners.size(); ++each) {
          wider.push_back({corners[each].pixel + static_cast<int64_t>(side) * stride,
                           corners[each].weight * (1 - std::abs(place - side))});
        }
      }
      corners = std::move(wider);
      point /= axis.output;
      tap /= axis.kernel;
      stride *= axis.input;
    }
    return corners;
  }

  template <class T>
  void AddChannels(int64_t offset_group, int64_t tap, const T* pixel, T weight, T* output) const {
    const int64_t end = (offset_group + 1) * offset_group_size_;
    for (int64_t first = end - offset_group_size_; first < end; first += run_) {
      T* const sums =
          output + (first / group_size_ * taps_ + tap) * group_size_ + first % group_size_;
      for (int64_t i = 0; i < run_; ++i) sums[i] += weight * pixel[first + i];
    }
  }

  std::vector<WindowAxis> axes_;
  int64_t taps_;
  int64_t pixels_;  // Of one image,
  int64_t points_;  // and of one output.
  int64_t channels_;
  int64_t offset_groups_;
  int64_t group_size_;
  int64_t offset_group_size_;
  int64_t run_;  // So many channels lie within one group of either kind.
};

Estimate EstimateDeformedTaps(const ops::DeformedTaps& op) {
  const TapSampler sampler(op);
  return {.work =
              sampler.CostOfPoint() * static_cast<double>(op.image.shape()[0] * sampler.points())};
}

Kernel MakeDeformedTaps(const ops::DeformedTaps& op, KernelBuilder& builder) {
  const DType dtype = op.image.dtype();
  builder.Produce(ChannelsLast(dtype, op.outputs[0].shape));
  const Input image = builder.Read(op.image, ChannelsLast(dtype, op.image.shape()));
  const Input offsets = builder.ReadContiguous(op.offsets);
  const Input mask = builder.ReadContiguous(op.mask);
  return Visit(kFloatTypes, dtype, [&]<class T>(T) -> Kernel {
    return [image, offsets, mask, sampler = TapSampler(op),
            images = op.image.shape()[0]](const Call& call) {
      const int64_t count = images * sampler.points();
      call.team.ParallelFor(count, sampler.CostOfPoint(), [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          sampler.Sample(i, call.input<T>(image), call.input<T>(offsets), call.input<T>(mask),
                         call.output<T>());
        }
      });
    };
  });
}

class RegionPooler {
 public:
  explicit RegionPooler(const ops::MaxRoiPool& op)
      : image_(op.image.shape()), bins_(op.bins), scale_(op.spatial_scale) {}

  // `index` counts through [regions, bins].
  template <class T>
  void Pool(int64_t index, const T* images, const T* regions, T* output) const {
    const T* const region = regions + index / (bins_[0] * bins_[1]) * 5;
    Require(region[0] >= 0 && region[0] < static_cast<double>(image_[0]), "the batch index ",
            region[0], " is out of range for ", image_[0], " images");
    const auto image = static_cast<int64_t>(region[0]);
    const auto [top, bottom] = Extent(region[2], region[4], 0, index / bins_[1] % bins_[0]);
    const auto [left, right] = Extent(region[1], region[3], 1, index % bins_[1]);
    const int64_t channels = image_[1];
    output += index * channels;
    std::fill_n(output, channels, top < bottom && left < right ? -INFINITY : 0);
    for (int64_t y = top; y < bottom; ++y) {
      for (int64_t x = left; x < right; ++x) {
        const T* const pixel = images + ((image * image_[2] + y) * image_[3] + x) * channels;
        for (int64_t i = 0; i < channels; ++i) output[i] = std::max(pixel[i], output[i]);
      }
    }
  }

 private:
  // The pixels [first, last) of one bin along one axis. It rounds in the image's type, as Caffe
  // did.
  template <class T>
  std::pair<int64_t, int64_t> Extent(T from, T to, int axis, int64_t bin) const {
    const T start = std::round(from * scale_);
    const T pixels = std::max<T>(std::round(to * scale_) - start + 1, 1);
    const T step = pixels / static_cast<T>(bins_[axis]);
    const auto confined = [&](double place) {  // NaN becomes 0.
      const auto size = static_cast<double>(image_[2 + axis]);
      return static_cast<int64_t>(std::fmin(std::fmax(place, 0), size));
    };
    return {confined(start + std::floor(static_cast<T>(bin) * step)),
            confined(start + std::ceil(static_cast<T>(bin + 1) * step))};
  }

  Shape image_;
  std::array<int64_t, 2> bins_;
  float scale_;
};

Kernel MakeMaxRoiPool(const ops::MaxRoiPool& op, KernelBuilder& builder) {
  const DType dtype = builder.dtype(op.image);
  builder.Produce(ChannelsLast(dtype, op.outputs[0].shape));
  const Input image = builder.Read(op.image, ChannelsLast(dtype, op.image.shape()));
  const Input regions = builder.ReadContiguous(op.regions);
  const int64_t count = op.regions.shape()[0] * op.bins[0] * op.bins[1];
  const Cost each = {.cycles = 100 + 4 * static_cast<double>(op.image.shape()[1])};
  return Visit(kFloatTypes, dtype, [&]<class T>(T) -> Kernel {
    return [image, regions, count, each, pooler = RegionPooler(op)](const Call& call) {
      call.team.ParallelFor(count, each, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          pooler.Pool(i, call.input<T>(image), call.input<T>(regions), call.output<T>());
      });
    };
  });
}

}  // namespace

void OfferDetection(Backend& backend) {
  backend.Offer<ops::DeformedTaps>(
      {.name = "deformed taps", .estimate = EstimateDeformedTaps, .make = MakeDeformedTaps});
  backend.Offer("region pool", MakeMaxRoiPool, {.widens = true});
}

}  // namespace sluice
