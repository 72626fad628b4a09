// From timings on one thread and on two, to the threshold that `sluice calibrate` recommends.

#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace sluice::cli {

struct Timing {
  int64_t elements;
  double estimated_ns;
  double serial_us;
  double parallel_us;

  bool parallel_wins() const { return parallel_us < serial_us; }
};

// Each timing is of twice the size of the one before. A second thread joins at twice the threshold,
// which puts that at the first size from which two keep winning, or else past the last.
inline int64_t ThresholdFor(std::span<const Timing> timings) {
  double crossover_ns = 2 * timings.back().estimated_ns;
  for (auto timing = timings.rbegin(); timing != timings.rend() && timing->parallel_wins();
       ++timing)
    crossover_ns = timing->estimated_ns;
  return std::llround(crossover_ns / 2);
}

}  // namespace sluice::cli
