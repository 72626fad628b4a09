// The ops of ONNX Runtime's own domain, `com.microsoft`. They expand into the standard's.

#pragma once

#include "core/ops/registry.h"

namespace sluice {

void DefineMicrosoftOps(OpRegistry& ops);

}  // namespace sluice
