#include "core/ops/ml/ml.h"

#include "core/ops/ml/families.h"

namespace sluice {

void DefineMlOps(OpRegistry& ops) {
  ml::DefineEncoders(ops);
  ml::DefinePredictors(ops);
  ml::DefinePreprocessing(ops);
  ml::DefineTrees(ops);
}

}  // namespace sluice
