#include "core/op_sets/op_set.h"

namespace sluice {

OpSet ClassicalOps() { return {}; }

}  // namespace sluice
