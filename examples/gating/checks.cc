#include "checks.h"

#include <cmath>

#include "audit_switch.h"

namespace app {

bool PassesAudit(double result) {
  if (!sluice::ReadSwitch(kAudit).enabled) return true;
#ifdef APP_STRICT
  return std::isfinite(result);
#else
  return !std::isnan(result);
#endif
}

}  // namespace app
