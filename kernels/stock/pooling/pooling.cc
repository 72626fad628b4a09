#include "kernels/stock/pooling/pooling.h"

#include <cmath>
#include <limits>

#include "core/ops/standard/pools.h"
#include "core/threading/per_thread.h"
#include "kernels/stock/window/window_loops.h"

namespace sluice {
namespace {

// For the types that the vector loops lack, and for MaxPool's indices. Operands are contiguous.
template <class T>
class PlanePool {
 public:
  PlanePool(const ops::Pool& pool, KernelBuilder& builder)
      : image_(builder.ReadContiguous(pool.image)),
        window_(pool.window),
        kind_(pool.kind),
        planes_(Product(pool.image.shape(), 0, 2)),
        input_size_(Product(pool.window.Each(&WindowAxis::input))),
        output_size_(Product(pool.window.Each(&WindowAxis::output))),
        cost_(builder.work() * (1 / static_cast<double>(planes_))),
        column_major_(pool.counts_column_major) {}

  void operator()(const Call& call) const {
    const WindowAxis& last = window_.axes.back();
    call.team.ParallelFor(planes_, cost_, [&](int64_t begin, int64_t end) {
      auto& lines = PerThread<std::vector<WindowLine>, struct ForPooling>();
      for (int64_t at = begin * output_size_; at < end * output_size_; ++at) {
        if (at % last.output == 0) FindWindowLines(window_, at % output_size_ / last.output, lines);
        ComputePixel(call, lines, at);
      }
    });
  }

 private:
  void ComputePixel(const Call& call, std::span<const WindowLine> lines, int64_t at) const {
    using Limits = std::numeric_limits<T>;
    const WindowAxis& last = window_.axes.back();
    const int64_t plane_start = at / output_size_ * input_size_;
    const T* plane = call.input<T>(image_) + plane_start;
    const auto [first_tap, end_tap] = last.Taps(at % last.output);
    double sum = 0;
    T best = Limits::has_infinity ? -Limits::infinity() : Limits::min();
    int64_t place = -1;
    for (const WindowLine& line : lines) {
      for (int64_t tap = first_tap; tap < end_tap; ++tap) {
        const int64_t pixel = line.pixel + last.Position(at % last.output, tap);
        sum += plane[pixel];
        if (place >= 0 && (plane[pixel] <= best || std::isnan(best))) continue;
        best = plane[pixel];
        place = pixel;
      }
    }
    if (kind_ != PoolKind::kMax) {
      const int64_t taps = kind_ == PoolKind::kAverage ? std::ssize(lines) * (end_tap - first_tap)
                                                       : TapsWithinPadding(window_, at);
      best = static_cast<T>(sum / static_cast<double>(taps));
    }
    call.output<T>()[at] = best;
    if (call.outputs.size() > 1) {
      call.output<int64_t>(1)[at] =
          place < 0 ? -1 : plane_start + (column_major_ ? ColumnMajor(place) : place);
    }
  }

  int64_t ColumnMajor(int64_t pixel) const {
    int64_t index = 0;
    for (size_t i = window_.axes.size(); i-- > 0;) {
      const int64_t size = window_.axes[i].input;
      index = index * size + pixel % size;
      pixel /= size;
    }
    return index;
  }

  Input image_;
  Window window_;
  PoolKind kind_;
  int64_t planes_;
  int64_t input_size_;
  int64_t output_size_;
  Cost cost_;
  bool column_major_;
};

Estimate EstimatePlanePool(const ops::Pool& pool) { return {{.cycles = 4 * pool.taps()}}; }

Kernel MakePlanePool(const ops::Pool& pool, KernelBuilder& builder) {
  return Visit(kFloatTypes + TypeList<int8_t, uint8_t>(), builder.dtype(pool.image),
               [&]<class T>(T) -> Kernel { return PlanePool<T>(pool, builder); });
}

Estimate EstimateVectorPool(const ops::Pool& pool) {
  if (Widened(pool.image.dtype()) != DType::kFloat32) return Decline("it computes in float32");
  if (pool.outputs.size() > 1) return Decline("it gives no indices");
  return {.load = Load{.elements = pool.taps(),
                       .data_bytes = StreamedBytes(pool.image.shape(), DType::kFloat32)}};
}

Kernel MakeVectorPool(const ops::Pool& pool, KernelBuilder& builder) {
  builder.Produce(ChannelsLast(DType::kFloat32, pool.outputs[0].shape));
  return [image = builder.Read(pool.image, ChannelsLast(DType::kFloat32, pool.image.shape())),
          shape = pool.image.shape(), window = pool.window, kind = pool.kind](const Call& call) {
    Pool(window, kind, {shape[0], shape[1], call.input<float>(image), call.output<float>()},
         call.team);
  };
}

}  // namespace

void OfferPools(Backend& backend) {
  backend.Offer<ops::Pool>({.name = "pool by channels",
                            .estimate = EstimateVectorPool,
                            .make = MakeVectorPool,
                            .traits = {.widens = true}});
  backend.Offer<ops::Pool>({.name = "pool by planes",
                            .estimate = EstimatePlanePool,
                            .make = MakePlanePool,
                            .traits = {.widens = true}});
}

}  // namespace sluice
