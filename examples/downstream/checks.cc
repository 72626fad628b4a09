#include "checks.h"

#include <algorithm>
#include <cmath>

#include "audit.h"

namespace app {
namespace {

#ifdef APP_STRICT
bool IsBad(float score) { return !std::isfinite(score); }
#else
bool IsBad(float score) { return std::isnan(score); }
#endif

}  // namespace

bool PassesAudit(std::span<const float> scores) {
  return !sluice::ResolveSwitch(AuditFeature()).value().enabled ||
         std::ranges::none_of(scores, IsBad);
}

}  // namespace app
