#include "core/tuning/tuning_file.h"

#include <nlohmann/json.hpp>

#include "core/formats/file.h"

namespace sluice {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "sluice tuning";
constexpr int kVersion = 1;
constexpr double kLongestUs = 1e12;

Json ToJson(const Conditions& conditions) {
  return {{"cpu", conditions.cpu},
          {"cpu_class", conditions.cpu_class},
          {"threads", conditions.threads},
          {"precision", conditions.precision},
          {"onednn", conditions.onednn}};
}

std::string Dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Printing a deeply nested value would overflow the stack.
const Json& Scalar(const Json& file, const std::string& key) {
  Require(file.contains(key) && file[key].is_primitive(), "it has no '", key, "'");
  return file[key];
}

// Empty if its times hold here. One with the switch on has the stock kernels' times too.
std::string Mismatch(const Json& file, const Conditions& conditions) {
  if (Scalar(file, "version") != kVersion)
    return absl::StrCat("it has version ", Dump(file["version"]), ", and this Sluice reads ",
                        kVersion);
  for (const Json here = ToJson(conditions); const auto& [key, value] : here.items()) {
    if (Scalar(file, key) == value || (key == "onednn" && !conditions.onednn)) continue;
    return absl::StrCat("its ", key, " is ", Dump(file[key]), ", and here it is ", Dump(value));
  }
  return "";
}

Timings TimingsOf(const Json& file) {
  Timings timings;
  for (const Json& entry : file.at("times")) {
    Trial trial;
    entry.at("step").get_to(trial.step);
    entry.at("backend").get_to(trial.backend);
    entry.at("kernel").get_to(trial.kernel);
    const auto us = entry.at("us").get<double>();
    Require(us >= 0 && us <= kLongestUs, "it has a time of ", us, " us");
    timings[trial] = 1000 * us;
  }
  return timings;
}

}  // namespace

std::string FormatTuning(const Conditions& conditions, const Timings& timings) {
  Json file = {{"format", kFormat}, {"version", kVersion}};
  file.update(ToJson(conditions));
  Json& times = file["times"] = Json::array();
  for (const auto& [trial, ns] : timings) {
    times.push_back({{"step", trial.step},
                     {"backend", trial.backend},
                     {"kernel", trial.kernel},
                     {"us", std::round(ns) / 1000}});
  }
  return Dump(file, 2) + '\n';
}

LoadedTuning LoadTuning(const std::filesystem::path& path, const Conditions& here) {
  const std::string name = absl::StrCat("the tuning file '", path.string(), "'");
  const auto read = [&]() -> LoadedTuning {
    const InputFile input(path);
    try {
      const Json file = Json::parse(input.Head(input.size()));
      Require(file.contains("format") && file["format"] == kFormat,
              "`sluice tune` did not write it");
      const std::string mismatch = Mismatch(file, here);
      if (mismatch.empty()) return {TimingsOf(file)};
      return {.warning = absl::StrCat(name, " is ignored: ", mismatch)};
    } catch (const Json::exception& error) {
      Invalid("it is not the JSON that `sluice tune` writes: ", error.what());
    }
  };
  return InContext([&] { return "cannot read " + name; }, read);
}

}  // namespace sluice
