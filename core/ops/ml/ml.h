// The ops of `ai.onnx.ml`: trees, linear models, SVMs, and what prepares their features. Where the
// standard is vague, they do as ONNX Runtime does.
//
// A node does not carry its domain's version, so each definition has the attributes of all.

#pragma once

#include "core/ops/registry.h"

namespace sluice {

void DefineMlOps(OpRegistry& ops);

}  // namespace sluice
