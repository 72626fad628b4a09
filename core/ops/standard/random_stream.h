// The numbers that one node draws in one session. Each run goes on where the last one stopped,
// whatever its shapes. Any thread may draw.
//
// A seed gives the numbers of NumPy's RandomState, as in ONNX's own evaluator. The distributions of
// <random> would not do, since they differ from one library to the next.

#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <utility>

namespace sluice {

class RandomStream {
 public:
  // With no seed, each stream differs.
  explicit RandomStream(std::optional<uint32_t> seed) : seed_(seed) {}

  // From 0 to just below 1.
  void DrawUniform(std::span<double> values) {
    const std::scoped_lock lock(mutex_);
    for (double& value : values) value = NextUniform();
  }

  // With mean 0 and variance 1.
  void DrawNormal(std::span<double> values) {
    const std::scoped_lock lock(mutex_);
    for (double& value : values) value = NextNormal();
  }

 private:
  double NextUniform() {
    if (!engine_) engine_ = std::make_unique<std::mt19937>(seed_ ? *seed_ : std::random_device()());
    const uint64_t high = (*engine_)() >> 5;
    const uint64_t low = (*engine_)() >> 6;
    return static_cast<double>(high << 26 | low) * 0x1p-53;
  }

  // Marsaglia's polar method, which makes two at a time.
  double NextNormal() {
    if (spare_) return *std::exchange(spare_, std::nullopt);
    while (true) {
      const double x = 2 * NextUniform() - 1;
      const double y = 2 * NextUniform() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double stretch = std::sqrt(-2 * std::log(square) / square);
      spare_ = x * stretch;
      return y * stretch;
    }
  }

  std::optional<uint32_t> seed_;
  std::mutex mutex_;
  std::unique_ptr<std::mt19937> engine_;  // It is large, and most Dropouts never draw.
  std::optional<double> spare_;
};

}  // namespace sluice
