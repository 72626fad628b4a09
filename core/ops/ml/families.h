// Each family of ops is one file: its rules and expansions, and at its end their definitions.

#pragma once

#include "core/ops/registry.h"

namespace sluice::ml {

inline constexpr DTypeSet kFeatureTypes = {DType::kFloat32, DType::kFloat64, DType::kInt32,
                                           DType::kInt64};

void DefineEncoders(OpRegistry& ops);
void DefinePredictors(OpRegistry& ops);
void DefinePreprocessing(OpRegistry& ops);
void DefineTrees(OpRegistry& ops);

}  // namespace sluice::ml
