// com.example.Swish: x / (1 + exp(-beta x)), with a stock kernel and a oneDNN one.

#pragma once

#include "core/session/custom_op.h"

namespace app {

sluice::CustomOp SwishOp();

// What both kernels read from a node that SwishOp() has accepted.
struct Swish {
  explicit Swish(const sluice::CustomNode& node) {
    for (const int64_t size : node.inputs[0].shape) count *= size;
    if (node.attributes.contains("beta")) beta = std::get<float>(node.attributes.at("beta"));
  }

  int64_t count = 1;
  float beta = 1;
};

// An empty function where oneDNN is not built.
sluice::CustomKernelMaker OneDnnSwish();

}  // namespace app
