// The ops of ONNX's default domain that Sluice defines.

#pragma once

#include "core/ops/registry.h"

namespace sluice {

const OpRegistry& StandardOps();

}  // namespace sluice
