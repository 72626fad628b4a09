#include "kernels/stock/quantized/quantized.h"

#include "kernels/stock/quantized/families.h"

namespace sluice {

void OfferQuantized(Backend& backend) {
  OfferQuantizedProducts(backend);
  OfferQuantizedWindows(backend);
  OfferQuantizedElementwise(backend);
}

}  // namespace sluice
