// The parameters of the convolutions. An image is [batch, channels, spatial axes...].

#pragma once

#include "core/ops/compact.h"
#include "core/ops/epilogue.h"
#include "core/ops/parameters.h"
#include "core/ops/standard/window.h"

namespace sluice::ops {

struct Conv {
  Outputs outputs;
  Operand image;
  Operand weights;  // [output channels, input channels of a group, kernel...]
  Window window;
  int64_t groups = 1;
  Epilogue epilogue;
  double flops = 0;
  WeightSteps steps;

  // Each channel has one filter, which sees that channel alone.
  bool is_depthwise() const {
    return groups > 1 && weights.shape()[1] == 1 && weights.shape()[0] == groups;
  }
};

struct ConvTranspose {
  Outputs outputs;
  Operand image;
  Operand weights;  // [input channels, output channels of a group, kernel...]
  Window window;    // Of the convolution that it undoes.
  int64_t groups = 1;
  Epilogue epilogue;  // A bias at most.
  double flops = 0;
};

struct Col2Im {
  Outputs outputs;
  Operand blocks;  // [images, channels * taps, pixels]
  Window window;
};

}  // namespace sluice::ops

namespace sluice {

class OpDefinition;

// For the quantised convolutions, which share Conv's attributes and the checks of its shapes.
OpDefinition& WithConvAttributes(OpDefinition& definition);
ops::Conv ShapeConv(const TypedNode& node, Operand image, Operand weights, Operand bias);

}  // namespace sluice
