#include "kernels/onednn/onednn.h"

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/threads.h"

namespace sluice {

void OfferOneDnn(Backend& backend) {
  OrThrow(CheckOneDnnLibrary());
  OfferOneDnnProducts(backend);
  OfferOneDnnGuarded(backend);
}

}  // namespace sluice
