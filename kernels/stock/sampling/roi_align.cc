#include "kernels/stock/sampling/roi_align.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/ops/standard/sampling.h"
#include "core/threading/per_thread.h"
#include "kernels/stock/sampling/shares.h"

namespace sluice {
namespace {

class RoiSampler {
 public:
  explicit RoiSampler(const ops::RoiAlign& op)
      : image_(op.image.shape()),
        bins_(op.bins),
        ratio_(op.sampling_ratio),
        scale_(op.spatial_scale),
        half_pixel_(op.half_pixel),
        takes_max_(op.takes_max) {}

  template <class T>
  void Sample(const T* images, const T* box, int64_t image, T* output) const {
    Require(image >= 0 && image < image_[0], "the batch index ", image, " is out of range for ",
            image_[0], " images");
    const int64_t bins = bins_[0] * bins_[1];
    auto& shares = PerThread<std::vector<Share>, struct ForRoiAlign>();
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
    if (image_[axis + 2] == 0) return {};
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

Cost CostOfRegion(const ops::RoiAlign& op) {
  return {.cycles = 50 * static_cast<double>(op.region_size())};
}

Estimate EstimateRoiAlign(const ops::RoiAlign& op) {
  return {.work = CostOfRegion(op) * static_cast<double>(op.regions())};
}

Kernel MakeRoiAlign(const ops::RoiAlign& op, KernelBuilder& builder) {
  const Input image = builder.ReadContiguous(op.image);
  const Input boxes = builder.ReadContiguous(op.boxes);
  const Input indices = builder.ReadContiguous(op.batch_indices);
  return Visit(kFloatTypes, builder.dtype(op.image), [&]<class T>(T) -> Kernel {
    return [image, boxes, indices, sampler = RoiSampler(op), each = CostOfRegion(op),
            regions = op.regions(), region_size = op.region_size()](const Call& call) {
      call.team.ParallelFor(regions, each, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          sampler.Sample(call.input<T>(image), call.input<T>(boxes) + 4 * i,
                         call.input<int64_t>(indices)[i], call.output<T>() + i * region_size);
        }
      });
    };
  });
}

}  // namespace

void OfferRoiAlign(Backend& backend) {
  backend.Offer<ops::RoiAlign>({.name = "region align",
                                .estimate = EstimateRoiAlign,
                                .make = MakeRoiAlign,
                                .traits = {.widens = true}});
}

}  // namespace sluice
