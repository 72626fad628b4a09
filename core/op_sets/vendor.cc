#include "core/op_sets/op_set.h"
#include "core/ops/microsoft/microsoft.h"

namespace sluice {

OpSet VendorOps() { return {.define = DefineMicrosoftOps}; }

}  // namespace sluice
