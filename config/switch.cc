#include "config/switch.h"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <mutex>
#include <set>

namespace sluice {
namespace {

std::string Join(std::initializer_list<std::string_view> pieces) {
  std::string text;
  for (const std::string_view piece : pieces) text += piece;
  return text;
}

// By ASCII alone, whatever the host's locale.
std::string TrimmedInLowerCase(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  std::string word(text.substr(0, text.find_last_not_of(kSpaces) + 1));
  word.erase(0, word.find_first_not_of(kSpaces));
  for (char& letter : word) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return word;
}

std::string_view OnOff(bool on) { return on ? "on" : "off"; }

SwitchReading Requested(const Switch& which, std::optional<bool> option) {
  if (option) return {*option, Join({"turned ", OnOff(*option), " by option"}), ""};

  if (const char* text = std::getenv(std::string(which.variable).c_str())) {
    const auto [on, error] = ParseOnOrOff(which.variable, text);
    if (!error.empty()) return {false, error, error};
    if (on) return {*on, Join({"turned ", OnOff(*on), " by ", which.variable}), ""};
  }
  return {which.on_by_default,
          Join({OnOff(which.on_by_default), " by default in the ", which.variant, " variant"}), ""};
}

bool FirstWarningAbout(std::string_view feature) {
  static std::mutex mutex;
  static auto* const warned = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return warned->emplace(feature).second;
}

}  // namespace

OnOrOff ParseOnOrOff(std::string_view setting, std::string_view text) {
  const std::string word = TrimmedInLowerCase(text);
  if (word.empty()) return {std::nullopt, ""};
  if (word == "1" || word == "true" || word == "on" || word == "yes") return {true, ""};
  if (word == "0" || word == "false" || word == "off" || word == "no") return {false, ""};
  return {std::nullopt,
          Join({setting, " is '", text,
                "': expected one of 1, true, on, yes (on) or 0, false, off, no (off)"})};
}

SwitchReading ReadSwitch(const Switch& which, std::optional<bool> option) {
  SwitchReading requested = Requested(which, option);
  if (which.built || !requested.error.empty()) return requested;

  const std::string reason = Join({"not built in the ", which.variant, " variant"});
  if (requested.enabled && FirstWarningAbout(which.feature)) {
    const std::string warning = Join(
        {which.feature, " was ", requested.reason, " but is ", reason, "; running without it"});
    std::fprintf(stderr, "sluice: warning: %s\n", warning.c_str());
  }
  return {false, reason, ""};
}

}  // namespace sluice
