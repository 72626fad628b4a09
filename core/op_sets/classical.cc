#include "core/op_sets/op_set.h"
#include "core/ops/text/text.h"
#include "kernels/stock/text/text.h"

namespace sluice {
namespace {

void Define(OpRegistry& ops) { DefineTextOps(ops); }

void Offer(Backend& backend) { OfferText(backend); }

}  // namespace

OpSet ClassicalOps() { return {Define, Offer}; }

}  // namespace sluice
