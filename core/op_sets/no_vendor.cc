#include "core/op_sets/op_set.h"

namespace sluice {

OpSet VendorOps() { return {}; }

}  // namespace sluice
