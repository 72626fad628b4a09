// switch.h for code that has Abseil and C++20: what was built, and whether it is on.
//
//   absl::StatusOr<SwitchState> onednn = ResolveSwitch(OneDnnFeature());
//   if (!onednn.ok()) return onednn.status();
//   if (onednn->enabled) UseOneDnnKernels();

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sluice {

// The row of a feature's table that this binary was built with.
struct Feature {
  std::string_view name;
  std::string_view variant;
  std::span<const std::string_view> macros;
  std::string_view switch_variable;
  bool built = false;
  bool on_by_default = false;
};

struct SwitchState {
  bool enabled = false;
  std::string reason;
};

// Decides from `option`, else the feature's environment variable, else the variant's default.
// Nothing is latched: each call reads the environment. Asking for a feature that is not built
// warns once on standard error and leaves it off.
absl::StatusOr<SwitchState> ResolveSwitch(const Feature& feature,
                                          std::optional<bool> option = std::nullopt);

// Reads 1, true, on, yes or 0, false, off, no, in any case and with any spaces around it.
// Empty text means unset. An error names `setting`.
absl::StatusOr<std::optional<bool>> ParseSwitch(std::string_view setting, std::string_view text);

}  // namespace sluice
