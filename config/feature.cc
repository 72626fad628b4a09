#include "config/feature.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sluice {
namespace {

constexpr std::array<std::string_view, 4> kOn = {"1", "true", "on", "yes"};
constexpr std::array<std::string_view, 4> kOff = {"0", "false", "off", "no"};

std::string_view OnOff(bool on) { return on ? "on" : "off"; }

absl::StatusOr<SwitchState> Requested(const Feature& feature, std::optional<bool> option) {
  if (option) return SwitchState{*option, absl::StrCat("turned ", OnOff(*option), " by option")};

  const std::string variable(feature.switch_variable);
  if (const char* text = std::getenv(variable.c_str())) {
    const absl::StatusOr<std::optional<bool>> parsed = ParseSwitch(variable, text);
    if (!parsed.ok()) return parsed.status();
    if (const std::optional<bool> on = *parsed) {
      return SwitchState{*on, absl::StrCat("turned ", OnOff(*on), " by ", variable)};
    }
  }
  return SwitchState{feature.on_by_default,
                     absl::StrCat(OnOff(feature.on_by_default), " by default in the ",
                                  feature.variant, " variant")};
}

bool FirstWarningAbout(const Feature& feature) {
  static std::mutex mutex;
  static auto* const warned = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return warned->emplace(feature.name).second;
}

}  // namespace

absl::StatusOr<std::optional<bool>> ParseSwitch(std::string_view setting, std::string_view text) {
  const std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  if (word.empty()) return std::nullopt;
  if (std::ranges::count(kOn, word) > 0) return true;
  if (std::ranges::count(kOff, word) > 0) return false;
  return absl::InvalidArgumentError(absl::StrCat(setting, " is '", text, "': expected one of ",
                                                 absl::StrJoin(kOn, ", "), " (on) or ",
                                                 absl::StrJoin(kOff, ", "), " (off)"));
}

absl::StatusOr<SwitchState> ResolveSwitch(const Feature& feature, std::optional<bool> option) {
  absl::StatusOr<SwitchState> requested = Requested(feature, option);
  if (!requested.ok() || feature.built) return requested;

  const std::string reason = absl::StrCat("not built in the ", feature.variant, " variant");
  if (requested->enabled && FirstWarningAbout(feature)) {
    const std::string warning = absl::StrCat(feature.name, " was ", requested->reason, " but is ",
                                             reason, "; running without it");
    std::fprintf(stderr, "sluice: warning: %s\n", warning.c_str());
  }
  return SwitchState{false, reason};
}

}  // namespace sluice
