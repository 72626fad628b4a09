// Each family of ops is one file: shape rules, stock kernels, and at its end their rows.

#pragma once

#include "core/registry/registry.h"

namespace sluice {

void AddActivations(Registry& registry);
void AddAttention(Registry& registry);
void AddBottleneck(Registry& registry);
void AddConcatAndPad(Registry& registry);
void AddControlFlow(Registry& registry);
void AddConv(Registry& registry);
void AddConvTranspose(Registry& registry);
void AddEinsum(Registry& registry);
void AddElementwise(Registry& registry);
void AddGathers(Registry& registry);
void AddGenerators(Registry& registry);
void AddMatMul(Registry& registry);
void AddMatMulInteger(Registry& registry);
void AddNormalizations(Registry& registry);
void AddPools(Registry& registry);
void AddQuantization(Registry& registry);
void AddRecurrent(Registry& registry);
void AddReductions(Registry& registry);
void AddResize(Registry& registry);
void AddSampling(Registry& registry);
void AddScatters(Registry& registry);
void AddSelections(Registry& registry);
void AddStandardFunctions(Registry& registry);
void AddViews(Registry& registry);

}  // namespace sluice
