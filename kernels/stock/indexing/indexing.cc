#include "kernels/stock/indexing/indexing.h"

#include "kernels/stock/indexing/kernels.h"

namespace sluice {

void OfferIndexing(Backend& backend) {
  backend.Offer("cache update", MakeCacheUpdate);
  backend.Offer("copy", MakeConcat);
  backend.Offer("gather", MakeGather);
  backend.Offer("gather", MakeGatherElements);
  backend.Offer("gather", MakeGatherNd);
  backend.Offer("scatter", MakeScatterElements, {.widens = true});
  backend.Offer("scatter", MakeScatterNd, {.widens = true});
}

}  // namespace sluice
