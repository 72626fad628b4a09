#include "capi/options.h"

#include <algorithm>
#include <initializer_list>
#include <limits>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "config/feature.h"
#include "core/error/error.h"
#include "core/session/precision_names.h"
#include "core/threading/settings.h"

namespace sluice::capi {
namespace {

struct Value {
  std::string_view name;
  std::string_view text;

  template <class Integer>
  Integer Number() const {
    Integer number = 0;
    Require(absl::SimpleAtoi(text, &number) && number >= 0, name, " is '", text,
            "': expected a whole number from 0 to ", std::numeric_limits<Integer>::max());
    return number;
  }

  int ThreadCount() const { return OrThrow(ParseThreadCount(name, text)); }

  std::optional<bool> Switch() const { return OrThrow(ParseSwitch(name, text)); }

  Placement AsPlacement() const {
    Require(text == "auto" || text == "onednn", name, " is '", text, "': expected auto or onednn");
    return text == "auto" ? Placement::kAuto : Placement::kOneDnn;
  }
};

struct Option {
  std::string_view name;
  absl::FunctionRef<void(Value)> set;
};

void Parse(const char* const* list, std::initializer_list<Option> known) {
  for (; list != nullptr && *list != nullptr; ++list) {
    const std::string_view item = *list;
    const size_t equals = item.find('=');
    Require(equals != item.npos, "the option '", item, "' has no value: expected name=value");
    const Value value = {item.substr(0, equals), item.substr(equals + 1)};
    const Option* option = std::ranges::find(known, value.name, &Option::name);
    if (option == known.end()) {
      Invalid("there is no option '", value.name, "': expected ",
              absl::StrJoin(known, ", ",
                            [](std::string* names, const Option& each) { *names += each.name; }));
    }
    option->set(value);
  }
}

}  // namespace

ThreadOptions ParseThreadOptions(const char* const* list) {
  ThreadOptions options;
  Parse(list, {{"budget", [&](Value v) { options.budget = v.ThreadCount(); }},
               {"spin_us", [&](Value v) { options.spin.emplace(v.Number<int>()); }},
               {"parallel_threshold_ns",
                [&](Value v) { options.parallel_threshold.emplace(v.Number<int>()); }}});
  return options;
}

std::optional<bool> ParseInfoOptions(const char* const* list) {
  std::optional<bool> onednn;
  Parse(list, {{"onednn", [&](Value v) { onednn = v.Switch(); }}});
  return onednn;
}

SessionOptions ParseSessionOptions(const char* const* list) {
  SessionOptions options;
  Parse(list, {{"onednn", [&](Value v) { options.onednn = v.Switch(); }},
               {"placement", [&](Value v) { options.placement = v.AsPlacement(); }},
               {"precision", [&](Value v) { options.precision = PrecisionNamed(v.name, v.text); }},
               {"tuning", [&](Value v) { options.tuning = v.text; }},
               {"stock_only", [&](Value v) { options.stock_only.emplace_back(v.text); }},
               {"threads", [&](Value v) { options.threads = v.ThreadCount(); }},
               {"inter_op", [&](Value v) { options.inter_op = v.ThreadCount(); }},
               {"flush_denormals", [&](Value v) { options.flush_denormals = v.Switch() == true; }},
               {"cache_bytes", [&](Value v) { options.cache_bytes = v.Number<int64_t>(); }}});
  return options;
}

RunOptions ParseRunOptions(const char* const* list) {
  RunOptions options;
  const auto set_deadline = [&](Value timeout) {
    options.limits.deadline =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(timeout.Number<int>());
  };
  Parse(list, {{"timeout_ms", set_deadline}});
  return options;
}

}  // namespace sluice::capi
