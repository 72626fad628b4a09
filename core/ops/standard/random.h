// The parameters of the ops that draw random numbers. Kernels may keep a stream.

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "core/ops/parameters.h"
#include "core/ops/standard/random_stream.h"

namespace sluice::ops {

// Each element is `offset` plus `scale` times a draw.
struct Random {
  enum class Distribution : uint8_t {
    kNormal,   // With mean 0 and variance 1.
    kUniform,  // From 0 to 1.
  };

  // Each run seeds an engine with both. Users keep the numbers that a seed gives, so they stay.
  struct Seeds {
    const uint32_t node;
    std::atomic<uint32_t> runs = 0;
  };

  Outputs outputs;
  Distribution distribution = Distribution::kNormal;
  double offset = 0;
  double scale = 1;
  std::shared_ptr<Seeds> seeds;
};

struct Bernoulli {
  Outputs outputs;
  Operand chances;  // Of a 1.
  std::shared_ptr<RandomStream> stream;
};

struct Multinomial {
  Outputs outputs;  // [rows, samples]
  Operand logits;   // [rows, classes]
  std::shared_ptr<RandomStream> stream;
};

// In training mode.
struct Dropout {
  Outputs outputs;  // The result, and which elements it kept.
  Operand data;
  double ratio = 0;  // The chance of dropping an element.
  std::shared_ptr<RandomStream> stream;
};

}  // namespace sluice::ops
