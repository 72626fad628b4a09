// The layouts that every kernel with an Epilogue asks for.

#pragma once

#include "core/registry/kernel.h"

namespace sluice {

// Call it once the output's layout is set. Returns whether the output takes the residual's place.
inline bool DemandEpilogueInputs(KernelBuilder& builder) {
  if (builder.has(Epilogue::kBias)) builder.DemandContiguous(Epilogue::kBias);
  if (!builder.has(Epilogue::kResidual)) return false;
  builder.Demand(Epilogue::kResidual, builder.output());
  return builder.Overwrite(Epilogue::kResidual);
}

}  // namespace sluice
