#include "config/feature.h"

#include <utility>

#include "config/switch.h"

namespace sluice {

absl::StatusOr<std::optional<bool>> ParseSwitch(std::string_view setting, std::string_view text) {
  const OnOrOff parsed = ParseOnOrOff(setting, text);
  if (!parsed.error.empty()) return absl::InvalidArgumentError(parsed.error);
  return parsed.value;
}

absl::StatusOr<SwitchState> ResolveSwitch(const Feature& feature, std::optional<bool> option) {
  SwitchReading reading = ReadSwitch({.feature = feature.name,
                                      .variant = feature.variant,
                                      .variable = feature.switch_variable,
                                      .built = feature.built,
                                      .on_by_default = feature.on_by_default},
                                     option);
  if (!reading.error.empty()) return absl::InvalidArgumentError(reading.error);
  return SwitchState{reading.enabled, std::move(reading.reason)};
}

}  // namespace sluice
