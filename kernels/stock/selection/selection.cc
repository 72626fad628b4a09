#include "kernels/stock/selection/selection.h"

#include "kernels/stock/selection/kernels.h"

namespace sluice {

void OfferSelections(Backend& backend) {
  backend.Offer<ops::TopK>({.name = "partial sort",
                            .estimate = EstimateTopK,
                            .make = MakeTopK,
                            .traits = {.widens = true}});
  backend.Offer("filter", ComputeNonZero);
  backend.Offer("filter", ComputeCompress);
  backend.Offer("sort", ComputeUnique);
  backend.Offer("greedy suppression", SuppressNonMaxima);
}

}  // namespace sluice
