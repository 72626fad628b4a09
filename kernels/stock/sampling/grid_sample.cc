#include "kernels/stock/sampling/grid_sample.h"

#include <algorithm>
#include <cmath>

#include "core/ops/standard/interpolation.h"
#include "core/ops/standard/sampling.h"
#include "core/threading/per_thread.h"
#include "kernels/stock/sampling/shares.h"

namespace sluice {
namespace {

using Mode = ops::GridSample::Mode;
using Padding = ops::GridSample::Padding;

class GridSampler {
 public:
  explicit GridSampler(const ops::GridSample& op)
      : sizes_(op.image.shape().begin() + 2, op.image.shape().end()),
        taps_(op.mode == Mode::kNearest  ? 1
              : op.mode == Mode::kLinear ? 2
                                         : 4),
        padding_(op.padding),
        aligns_corners_(op.aligns_corners) {}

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
  double Confine(double place, double size) const {
    if (padding_ == Padding::kZeros) return place;
    const double low = aligns_corners_ ? 0 : -0.5;
    const double span = size - 1 - 2 * low;
    if (padding_ == Padding::kReflection && span > 0)
      place = low + std::abs(std::remainder(place - low, 2 * span));
    return std::max(std::min(place, size - 1), 0.0);
  }

  Shape sizes_;
  int taps_;
  Padding padding_;
  bool aligns_corners_;
};

Cost CostOfPoint(const ops::GridSample& op) {
  return {.cycles = 100 + 12 * static_cast<double>(op.channels())};
}

Estimate EstimateGridSample(const ops::GridSample& op) {
  return {.work = CostOfPoint(op) * static_cast<double>(op.images() * op.points())};
}

Kernel MakeGridSample(const ops::GridSample& op, KernelBuilder& builder) {
  const DType dtype = builder.dtype(op.image);
  const Input image = builder.ReadContiguous(op.image);
  const Input grid = builder.Read(op.grid, Contiguous(dtype, op.grid.shape()));
  return Visit(kFloatTypes, dtype, [&]<class T>(T) -> Kernel {
    return [image, grid, sampler = GridSampler(op), each = CostOfPoint(op), images = op.images(),
            channels = op.channels(), points = op.points(), pixels = op.pixels(),
            axes = op.grid.shape().back()](const Call& call) {
      call.team.ParallelFor(images * points, each, [&](int64_t begin, int64_t end) {
        auto& shares = PerThread<std::vector<Share>, struct ForGridSample>();
        for (int64_t at = begin; at < end; ++at) {
          sampler.FindShares(call.input<T>(grid) + at * axes, shares);
          const int64_t first = at / points * channels;
          for (int64_t plane = first; plane < first + channels; ++plane) {
            call.output<T>()[plane * points + at % points] =
                static_cast<T>(Weigh(call.input<T>(image) + plane * pixels, shares));
          }
        }
      });
    };
  });
}

}  // namespace

void OfferGridSample(Backend& backend) {
  backend.Offer<ops::GridSample>({.name = "grid sample",
                                  .estimate = EstimateGridSample,
                                  .make = MakeGridSample,
                                  .traits = {.widens = true}});
}

}  // namespace sluice
