#include "kernels/onednn/onednn.h"

namespace sluice {

void OfferOneDnn(Backend& /*backend*/) {}

}  // namespace sluice
