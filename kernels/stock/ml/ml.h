// The kernels of `ai.onnx.ml`.

#pragma once

#include "core/backend/backend.h"

namespace sluice {

void OfferMl(Backend& backend);

}  // namespace sluice
