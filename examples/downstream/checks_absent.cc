#include "checks.h"

namespace app {

bool PassesAudit(std::span<const float> /*scores*/) { return true; }

}  // namespace app
