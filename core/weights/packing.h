// A form of a constant that suits some kernel.

#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "core/tensor/tensor.h"
#include "core/threading/team.h"

namespace sluice {

struct Packing {
  std::string format;  // Names the form, so that plans share it.
  int64_t bytes = 0;
  std::function<void(const Tensor& weight, std::byte* packed, Team&)> pack;

  // Optional. With it the form can stand in for the weight, whose memory is then given back.
  std::function<void(const std::byte* packed, const Tensor& weight, Team&)> unpack;
};

}  // namespace sluice
