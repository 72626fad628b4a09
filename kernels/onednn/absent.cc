#include "kernels/onednn/onednn.h"

namespace sluice {

void OfferOneDnn(Backend& /*backend*/) {}

CpuClass OneDnnCpuClass() { return ThisCpuClass(); }

}  // namespace sluice
