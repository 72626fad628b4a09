#include "core/ops/standard/standard.h"

#include "core/ops/standard/families.h"

namespace sluice {

const OpRegistry& StandardOps() {
  static const OpRegistry* const standard = [] {
    auto* ops = new OpRegistry;
    DefineActivations(*ops);
    DefineAssembly(*ops);
    DefineAttend(*ops);
    DefineAttention(*ops);
    DefineBlocks(*ops);
    DefineCompactWeights(*ops);
    DefineControlFlow(*ops);
    DefineConvolutions(*ops);
    DefineDetection(*ops);
    DefineDeterminant(*ops);
    DefineEinsum(*ops);
    DefineElementwise(*ops);
    DefineFlexAttention(*ops);
    DefineGenerators(*ops);
    DefineGroupNormalizations(*ops);
    DefineGroupedMatMul(*ops);
    DefineIndexing(*ops);
    DefineLinearAttention(*ops);
    DefineLogDomain(*ops);
    DefineLosses(*ops);
    DefineMatMuls(*ops);
    DefineNormalizations(*ops);
    DefineOptimizers(*ops);
    DefinePools(*ops);
    DefineQuantization(*ops);
    DefineQuantizedProducts(*ops);
    DefineRandom(*ops);
    DefineRareActivations(*ops);
    DefineRecurrent(*ops);
    DefineReductions(*ops);
    DefineResize(*ops);
    DefineSampling(*ops);
    DefineSelections(*ops);
    DefineSequences(*ops);
    DefineSignalWindows(*ops);
    DefineSpectra(*ops);
    DefineStrings(*ops);
    DefineViews(*ops);
    return ops;
  }();
  return *standard;
}

}  // namespace sluice
