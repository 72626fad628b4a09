// A sample of an image, as a weighted sum of its pixels.

#pragma once

#include <cstdint>
#include <span>

namespace sluice {

// One pixel's share in a sample. All channels have the same.
struct Share {
  int64_t pixel;
  double weight;
};

template <class T>
double Weigh(const T* plane, std::span<const Share> shares) {
  double sum = 0;
  for (const Share& share : shares) sum += share.weight * plane[share.pixel];
  return sum;
}

}  // namespace sluice
