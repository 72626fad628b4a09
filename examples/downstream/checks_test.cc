#include "checks.h"

#include <array>
#include <cmath>

#include "audit.h"
#include "gtest/gtest.h"

namespace app {
namespace {

TEST(Audit, FollowsTheSwitchAndTheEdition) {
  const bool on = sluice::ResolveSwitch(AuditFeature())->enabled;
  EXPECT_TRUE(PassesAudit(std::array{1.0F}));
  EXPECT_EQ(PassesAudit(std::array{NAN}), !on);
  EXPECT_EQ(PassesAudit(std::array{INFINITY}), !on || AuditFeature().variant != "lab");
}

}  // namespace
}  // namespace app
