// Each frame is windowed and transformed in float64, which scalar code does as fast as float32.

#include "kernels/stock/fourier/fourier.h"

#include <mutex>

#include "core/ops/standard/spectra.h"
#include "core/tensor/storage.h"
#include "kernels/stock/fourier/fft.h"

namespace sluice {
namespace {

using Complex = Fft::Complex;

// What one thread needs.
struct Workbench {
  static int64_t Bytes(int64_t length) { return Fft::Bytes(length) + 40 * length; }

  explicit Workbench(int64_t length)
      : fft(length), reals(length), signal(length), spectrum(length) {}

  Fft fft;
  std::vector<double> reals;
  std::vector<Complex> signal;
  std::vector<Complex> spectrum;
};

// Keeps them from run to run, for their tables. There are as many as were ever in use at once.
class Workbenches {
 public:
  explicit Workbenches(int64_t length) : length_(length) {}

  std::unique_ptr<Workbench> Take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<Workbench>(length_);
    }
    std::unique_ptr<Workbench> bench = std::move(idle_.back());
    idle_.pop_back();
    return bench;
  }

  void GiveBack(std::unique_ptr<Workbench> bench) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(bench));
  }

 private:
  int64_t length_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workbench>> idle_;
};

// An inverse is the conjugate of the transform of the conjugate, over the length.
class FrameTransform {
 public:
  explicit FrameTransform(const ops::Fourier& op)
      : samples_(op.samples),
        inner_(op.inner),
        frames_(op.frames),
        step_(op.step),
        length_(op.length),
        mirrors_(op.one_sided && op.inverse),
        taken_(std::min(samples_, mirrors_ ? length_ / 2 + 1 : length_)),
        given_(op.one_sided && !op.inverse ? length_ / 2 + 1 : length_),
        parts_taken_(op.is_complex ? 2 : 1),
        parts_given_(mirrors_ ? 1 : 2),
        sign_(op.inverse ? -1 : 1),
        scale_(op.inverse ? 1 / static_cast<double>(length_) : 1) {}

  // `index` counts through [outer, frames, inner].
  template <class T>
  void Run(int64_t index, const T* signal, const T* window, T* result, Workbench& bench) const {
    const int64_t frame = index / inner_;
    const int64_t first = frame / frames_ * samples_ + frame % frames_ * step_;
    Transform(signal + (first * inner_ + index % inner_) * parts_taken_, window, bench);
    Write(bench.spectrum.data(),
          result + (frame * given_ * inner_ + index % inner_) * parts_given_);
  }

 private:
  template <class T>
  void Transform(const T* frame, const T* window, Workbench& bench) const {
    const auto sample = [&](int64_t at, int part) {
      const double value = frame[at * inner_ * parts_taken_ + part];
      return window != nullptr ? value * window[at] : value;
    };
    if (parts_taken_ == 1) {
      for (int64_t at = 0; at < taken_; ++at) bench.reals[at] = sample(at, 0);
      return bench.fft.Transform(bench.reals.data(), bench.spectrum.data());
    }
    for (int64_t at = 0; at < taken_; ++at)
      bench.signal[at] = Complex(sample(at, 0), sign_ * sample(at, 1));
    for (int64_t at = length_ / 2 + 1; mirrors_ && at < length_; ++at)
      bench.signal[at] = std::conj(bench.signal[length_ - at]);
    bench.fft.Transform(bench.signal.data(), bench.spectrum.data());
  }

  template <class T>
  void Write(const Complex* spectrum, T* result) const {
    for (int64_t bin = 0; bin < given_; ++bin) {
      T* const parts = result + bin * inner_ * parts_given_;
      parts[0] = static_cast<T>(scale_ * spectrum[bin].real());
      if (parts_given_ == 2) parts[1] = static_cast<T>(sign_ * scale_ * spectrum[bin].imag());
    }
  }

  int64_t samples_;
  int64_t inner_;
  int64_t frames_;
  int64_t step_;
  int64_t length_;
  bool mirrors_;
  int64_t taken_;  // A workbench's samples after these stay 0.
  int64_t given_;
  int64_t parts_taken_;
  int64_t parts_given_;
  double sign_;
  double scale_;
};

int64_t CountOfFrames(const ops::Fourier& op) { return op.outer * op.frames * op.inner; }

Cost CostOfFrame(const ops::Fourier& op) {
  return {.cycles = 50 + Fft::Cycles(op.length), .bytes = 12 * static_cast<double>(op.length)};
}

Estimate EstimateFourier(const ops::Fourier& op) {
  if (op.length > Fft::kLongest) return Decline("the transform has over 2^26 points");
  return {.work = CostOfFrame(op) * static_cast<double>(CountOfFrames(op))};
}

Kernel MakeFourier(const ops::Fourier& op, KernelBuilder& builder) {
  const int64_t count = CountOfFrames(op);
  CheckAllocation(Workbench::Bytes(op.length));
  builder.Account(Workbench::Bytes(op.length) * std::min<int64_t>(count, builder.threads()));
  const Input signal = builder.ReadContiguous(op.signal);
  const Input window = builder.ReadContiguous(op.window);
  return Visit(kFloatTypes, builder.dtype(op.signal), [&]<class T>(T) -> Kernel {
    return [signal, window, count, each = CostOfFrame(op), transform = FrameTransform(op),
            benches = std::make_shared<Workbenches>(op.length)](const Call& call) {
      call.team.ParallelFor(count, each, [&](int64_t begin, int64_t end) {
        std::unique_ptr<Workbench> bench = benches->Take();
        for (int64_t i = begin; i < end; ++i)
          transform.Run(i, call.input<T>(signal), call.input<T>(window), call.output<T>(), *bench);
        benches->GiveBack(std::move(bench));
      });
    };
  });
}

}  // namespace

void OfferFourier(Backend& backend) {
  backend.Offer<ops::Fourier>({.name = "fast Fourier transform",
                               .estimate = EstimateFourier,
                               .make = MakeFourier,
                               .traits = {.widens = true}});
}

}  // namespace sluice
