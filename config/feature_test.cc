#include "config/feature.h"

#include <cstdlib>

#include "gmock/gmock.h"

namespace sluice {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

Feature Turbo(bool built, bool on_by_default) {
  return {"turbo", "plain", {}, "TURBO", built, on_by_default};
}

bool Enabled(const Feature& feature, const char* variable, std::optional<bool> option = {}) {
  setenv("TURBO", variable, 1);
  return ResolveSwitch(feature, option).value().enabled;
}

TEST(Switch, ReadsEverySpelling) {
  for (const char* on : {"1", "true", "on", "yes", "TRUE", " On\t", "yEs\r\n"}) {
    EXPECT_TRUE(Enabled(Turbo(true, false), on)) << on;
  }
  for (const char* off : {"0", "false", "off", "no", "False", " NO "}) {
    EXPECT_FALSE(Enabled(Turbo(true, true), off)) << off;
  }
}

TEST(Switch, UnsetOrEmptyMeansTheDefault) {
  for (const bool on_by_default : {false, true}) {
    EXPECT_EQ(Enabled(Turbo(true, on_by_default), ""), on_by_default);
    EXPECT_EQ(Enabled(Turbo(true, on_by_default), "  "), on_by_default);
    unsetenv("TURBO");
    EXPECT_EQ(ResolveSwitch(Turbo(true, on_by_default))->enabled, on_by_default);
  }
}

TEST(Switch, OptionOutranksTheVariable) {
  EXPECT_TRUE(Enabled(Turbo(true, false), "0", true));
  EXPECT_FALSE(Enabled(Turbo(true, true), "1", false));
}

TEST(Switch, ErrorNamesVariableValueAndChoices) {
  setenv("TURBO", "2", 1);
  for (const bool built : {false, true}) {
    EXPECT_THAT(ResolveSwitch(Turbo(built, false)).status().message(),
                AllOf(HasSubstr("TURBO is '2'"), HasSubstr("1, true, on, yes"),
                      HasSubstr("0, false, off, no")));
  }
}

TEST(Switch, OnWithoutTheFeatureWarnsOnceAndStaysOff) {
  testing::internal::CaptureStderr();
  EXPECT_FALSE(Enabled(Turbo(false, false), "1"));
  EXPECT_FALSE(Enabled(Turbo(false, false), "1"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "sluice: warning: turbo was turned on by TURBO but is not built in the plain variant; "
            "running without it\n");
}

}  // namespace
}  // namespace sluice
