#include "core/ops/microsoft/microsoft.h"

#include "core/ops/microsoft/families.h"

namespace sluice {

void DefineMicrosoftOps(OpRegistry& ops) {
  microsoft::DefineAttention(ops);
  microsoft::DefineBlocks(ops);
  microsoft::DefineFused(ops);
  microsoft::DefineGroupedAttention(ops);
  microsoft::DefineNormalizations(ops);
  microsoft::DefineQuantized(ops);
}

}  // namespace sluice
