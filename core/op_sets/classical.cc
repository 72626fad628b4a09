#include "core/op_sets/op_set.h"
#include "core/ops/ml/ml.h"
#include "core/ops/text/text.h"
#include "kernels/stock/ml/ml.h"
#include "kernels/stock/text/text.h"

namespace sluice {
namespace {

void Define(OpRegistry& ops) {
  DefineMlOps(ops);
  DefineTextOps(ops);
}

void Offer(Backend& backend) {
  OfferMl(backend);
  OfferText(backend);
}

}  // namespace

OpSet ClassicalOps() { return {Define, Offer}; }

}  // namespace sluice
