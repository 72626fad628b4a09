#include "kernels/stock/ml/ml.h"

#include "kernels/stock/ml/families.h"

namespace sluice {

void OfferMl(Backend& backend) {
  ml::OfferEncoders(backend);
  ml::OfferPredictors(backend);
  ml::OfferTrees(backend);
}

}  // namespace sluice
