#include "kernels/stock/sampling/sampling.h"

#include "kernels/stock/sampling/grid_sample.h"
#include "kernels/stock/sampling/roi_align.h"

namespace sluice {

void OfferSampling(Backend& backend) {
  OfferGridSample(backend);
  OfferRoiAlign(backend);
}

}  // namespace sluice
