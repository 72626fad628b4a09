// Each family of ops is one file: its rules and expansions, and at its end their definitions.

#pragma once

#include "core/ops/registry.h"

namespace sluice {

void DefineActivations(OpRegistry& ops);
void DefineAssembly(OpRegistry& ops);
void DefineAttend(OpRegistry& ops);
void DefineAttention(OpRegistry& ops);
void DefineBlocks(OpRegistry& ops);
void DefineCompactWeights(OpRegistry& ops);
void DefineControlFlow(OpRegistry& ops);
void DefineConvolutions(OpRegistry& ops);
void DefineDetection(OpRegistry& ops);
void DefineDeterminant(OpRegistry& ops);
void DefineEinsum(OpRegistry& ops);
void DefineElementwise(OpRegistry& ops);
void DefineFlexAttention(OpRegistry& ops);
void DefineGenerators(OpRegistry& ops);
void DefineGroupNormalizations(OpRegistry& ops);
void DefineGroupedMatMul(OpRegistry& ops);
void DefineIndexing(OpRegistry& ops);
void DefineLinearAttention(OpRegistry& ops);
void DefineLogDomain(OpRegistry& ops);
void DefineLosses(OpRegistry& ops);
void DefineMatMuls(OpRegistry& ops);
void DefineNormalizations(OpRegistry& ops);
void DefineOptimizers(OpRegistry& ops);
void DefinePools(OpRegistry& ops);
void DefineQuantization(OpRegistry& ops);
void DefineQuantizedProducts(OpRegistry& ops);
void DefineRandom(OpRegistry& ops);
void DefineRareActivations(OpRegistry& ops);
void DefineRecurrent(OpRegistry& ops);
void DefineReductions(OpRegistry& ops);
void DefineResize(OpRegistry& ops);
void DefineSampling(OpRegistry& ops);
void DefineSelections(OpRegistry& ops);
void DefineSequences(OpRegistry& ops);
void DefineSignalWindows(OpRegistry& ops);
void DefineSpectra(OpRegistry& ops);
void DefineStrings(OpRegistry& ops);
void DefineViews(OpRegistry& ops);

}  // namespace sluice
