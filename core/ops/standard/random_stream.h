// The numbers that one node draws in one session. Each run goes on where the last one stopped,
// whatever its shapes. Any thread may draw.
//
// A seed gives the numbers of NumPy's RandomState, as in ONNX's own evaluator. The distributions of
// <random> would not do, since they differ from one library to the next.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>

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

 private:
  double NextUniform() {
    if (!engine_) engine_ = std::make_unique<std::mt19937>(seed_ ? *seed_ : std::random_device()());
    const uint64_t high = (*engine_)() >> 5;
    const uint64_t low = (*engine_)() >> 6;
    return static_cast<double>(high << 26 | low) * 0x1p-53;
  }

  std::optional<uint32_t> seed_;
  std::mutex mutex_;
  std::unique_ptr<std::mt19937> engine_;  // It is large, and most Dropouts never draw.
};

}  // namespace sluice
