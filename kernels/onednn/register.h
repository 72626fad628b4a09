// Defined by register.cc where oneDNN is built, and by absent.cc where it is not.

#pragma once

#include "core/registry/registry.h"

namespace sluice {

void AddOneDnnKernels(Registry& registry);

}  // namespace sluice
