// Clocks, memory and order statistics.

#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

namespace sluice::cli {

using Clock = std::chrono::steady_clock;

inline double Milliseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

template <class Body>
double TimeMs(const Body& body) {
  const Clock::time_point start = Clock::now();
  body();
  return Milliseconds(Clock::now() - start);
}

// "VmRSS:" for now, or "VmHWM:" for the peak. getrusage() would count the parent of a fork.
inline double MemoryMb(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

// By nearest rank. There is at least one sample.
inline double Quantile(std::vector<double> samples, double share) {
  const auto rank = static_cast<ptrdiff_t>(std::ceil(share * static_cast<double>(samples.size())));
  std::ranges::nth_element(samples, samples.begin() + rank - 1);
  return samples[rank - 1];
}

}  // namespace sluice::cli
