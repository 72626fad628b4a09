#include "kernels/onednn/register.h"

namespace sluice {

void AddOneDnnKernels(Registry& /*registry*/) {}

}  // namespace sluice
