// The forward Fourier transform of one length, in O(n log n) time for every length. It is for one
// thread at a time.
//
// Eigen's takes time in proportion to the length's prime factors. Where one is large, Bluestein's
// algorithm writes the transform as a convolution with a chirp, which may be of an easier length.

#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

namespace sluice {

class Fft {
 public:
  using Complex = std::complex<double>;

  // Eigen counts several times the length in an int.
  static constexpr int64_t kLongest = int64_t{1} << 26;

  // About what one holds, and what one transform takes.
  static int64_t Bytes(int64_t length) { return (NeedsChirp(length) ? 160 : 48) * length; }
  static double Cycles(int64_t length) {
    const auto points = static_cast<double>(length);
    return (NeedsChirp(length) ? 16 : 3) * points * std::log2(points + 1);
  }

  explicit Fft(int64_t length) : length_(length) {
    eigen_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    if (NeedsChirp(length)) MakeChirp();
  }

  void Transform(const Complex* signal, Complex* spectrum) {
    if (chirp_.empty()) return eigen_.fwd(spectrum, signal, length_);
    std::copy_n(signal, length_, padded_.begin());
    Convolve(spectrum);
  }

  void Transform(const double* signal, Complex* spectrum) {
    if (chirp_.empty()) {
      eigen_.fwd(spectrum, signal, length_);
    } else {
      std::copy_n(signal, length_, padded_.begin());
      Convolve(spectrum);
    }
    SettleRealBin(spectrum[0]);
    if (length_ % 2 == 0) SettleRealBin(spectrum[length_ / 2]);
    for (int64_t bin = length_ / 2 + 1; bin < length_; ++bin)
      spectrum[bin] = std::conj(spectrum[length_ - bin]);
  }

 private:
  // The phase of a negative number is pi, as in NumPy and PyTorch. But ONNX has no atan2, and what
  // PyTorch exports for it gives -pi unless the imaginary part is above 0. So that part is made
  // positive, by less than one rounding of the real part.
  static void SettleRealBin(Complex& bin) {
    bin.imag(bin.real() < 0 && std::isfinite(bin.real()) ? -0x1p-54 * bin.real() : 0);
  }

  static bool HasNoFactorAbove(int64_t largest, int64_t length) {
    for (int64_t factor = 2; factor <= largest; ++factor) {
      while (length % factor == 0) length /= factor;
    }
    return length == 1;
  }

  // Eigen cannot transform a single point.
  static bool NeedsChirp(int64_t length) { return length == 1 || !HasNoFactorAbove(31, length); }

  void MakeChirp() {
    int64_t size = 2 * length_;
    while (!HasNoFactorAbove(5, size)) ++size;
    padded_.resize(size);
    product_.resize(size);
    filter_.resize(size);
    for (int64_t i = 0; i < length_; ++i) {
      // Whole turns go first, while the square is exact.
      const double half_turns =
          static_cast<double>(i * i % (2 * length_)) / static_cast<double>(length_);
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * half_turns));
      padded_[i] = padded_[(size - i) % size] = std::conj(chirp_[i]) / static_cast<double>(size);
    }
    eigen_.fwd(filter_.data(), padded_.data(), size);
  }

  // Of the signal that starts `padded_`. Between two conjugations, a transform is its own inverse.
  void Convolve(Complex* spectrum) {
    const int64_t size = std::ssize(padded_);
    for (int64_t i = 0; i < length_; ++i) padded_[i] *= chirp_[i];
    std::fill(padded_.begin() + length_, padded_.end(), 0);
    eigen_.fwd(product_.data(), padded_.data(), size);
    for (int64_t i = 0; i < size; ++i) product_[i] = std::conj(product_[i] * filter_[i]);
    eigen_.fwd(padded_.data(), product_.data(), size);
    for (int64_t i = 0; i < length_; ++i) spectrum[i] = std::conj(padded_[i]) * chirp_[i];
  }

  int64_t length_;
  Eigen::FFT<double> eigen_;  // It makes its tables at the first transform, and keeps them.

  // These are empty without Bluestein's algorithm.
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;  // The spectrum of the chirp's conjugate.
  std::vector<Complex> padded_;
  std::vector<Complex> product_;
};

}  // namespace sluice
