// The oneDNN kernels. See AcceleratedKernel for what each pair of functions does.

#pragma once

#include "core/registry/registry.h"

namespace sluice {

AcceleratedKernel OneDnnConv();
AcceleratedKernel OneDnnConvTranspose();
AcceleratedKernel OneDnnMatMul();
AcceleratedKernel OneDnnPool();
AcceleratedKernel OneDnnSoftmax();
AcceleratedKernel OneDnnLayerNorm();
AcceleratedKernel OneDnnActivation();

}  // namespace sluice
