// The run-time side of a feature declared in feature.bzl: what was built, and whether it is on.
// It needs C++17 and no other library.
//
//   const sluice::SwitchReading audit = sluice::ReadSwitch(app::kAudit);
//   if (!audit.error.empty()) return Fail(audit.error);
//   if (audit.enabled) CheckResults();

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sluice {

// The row of a feature's table that this binary was built with.
struct Switch {
  std::string_view feature;
  std::string_view variant;
  std::string_view variable;  // Empty if the feature is chosen at build time only.
  bool built = false;
  bool on_by_default = false;
};

struct SwitchReading {
  bool enabled = false;
  std::string reason;  // Such as "turned on by APP_AUDIT".
  std::string error;   // Empty, unless the variable holds neither on nor off.
};

// Decides from `option`, else the feature's environment variable, else the variant's default.
// Nothing is latched: each call reads the environment. Asking for a feature that is not built
// warns once on standard error and leaves it off.
[[nodiscard]] SwitchReading ReadSwitch(const Switch& which,
                                       std::optional<bool> option = std::nullopt);

struct OnOrOff {
  std::optional<bool> value;  // None if the text is empty, or wrong.
  std::string error;
};

// Reads 1, true, on, yes or 0, false, off, no, in any case and with any spaces around it. An error
// names `setting`.
[[nodiscard]] OnOrOff ParseOnOrOff(std::string_view setting, std::string_view text);

}  // namespace sluice
