#include "swish.h"

namespace app {

sluice::CustomKernelMaker OneDnnSwish() { return nullptr; }

}  // namespace app
