// Each family of ops is one file: its expansions, and at its end their definitions.

#pragma once

#include "core/ops/registry.h"

namespace sluice::microsoft {

void DefineAttention(OpRegistry& ops);
void DefineBlocks(OpRegistry& ops);
void DefineFused(OpRegistry& ops);
void DefineGroupedAttention(OpRegistry& ops);
void DefineNormalizations(OpRegistry& ops);
void DefineQuantized(OpRegistry& ops);

}  // namespace sluice::microsoft
