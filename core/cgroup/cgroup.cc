#include "core/cgroup/cgroup.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> Lines(const fs::path& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// None for a word such as "max" or "-1", which stand for no limit.
std::optional<int64_t> PositiveNumber(const fs::path& path, int word = 0) {
  std::ifstream file(path);
  std::string text;
  while (word-- >= 0) file >> text;
  int64_t number = 0;
  if (!file || !absl::SimpleAtoi(text, &number) || number <= 0) return std::nullopt;
  return number;
}

bool Lists(std::string_view comma_separated, std::string_view controller) {
  const std::vector<std::string_view> names = absl::StrSplit(comma_separated, ',');
  return std::ranges::count(names, controller) > 0;
}

// The process's place in the v2 hierarchy, or in the v1 hierarchy that has the controller.
std::optional<fs::path> CgroupOfProcess(const fs::path& root, std::string_view controller,
                                        bool v2) {
  for (const std::string& line : Lines(root / "proc/self/cgroup")) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 && (v2 ? fields[1].empty() : Lists(fields[1], controller)))
      return fields[2];
  }
  return std::nullopt;
}

using ReadLimit = std::optional<int64_t> (*)(const fs::path& group, bool v2);

std::optional<int64_t> Tightest(const fs::path& root, std::string_view controller, ReadLimit read) {
  std::optional<int64_t> tightest;
  for (const std::string& line : Lines(root / "proc/self/mountinfo")) {
    // ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS
    const std::pair<std::string_view, std::string_view> halves = absl::StrSplit(line, " - ");
    const std::vector<std::string_view> mount = absl::StrSplit(halves.first, ' ');
    const std::vector<std::string_view> system = absl::StrSplit(halves.second, ' ');
    if (mount.size() < 5 || system.size() < 3) continue;
    const bool v2 = system[0] == "cgroup2";
    if (!v2 && (system[0] != "cgroup" || !Lists(system[2], controller))) continue;
    const std::optional<fs::path> own = CgroupOfProcess(root, controller, v2);
    if (!own) continue;

    fs::path group = root / fs::path(mount[4]).relative_path();
    const auto tighten = [&] {
      const std::optional<int64_t> limit = read(group, v2);
      if (limit && (!tightest || *limit < *tightest)) tightest = limit;
    };
    tighten();
    // A container mounts only its own part of the hierarchy.
    for (const fs::path& part : own->lexically_relative(mount[3])) {
      if (part == "..") break;
      group /= part;
      tighten();
    }
  }
  return tightest;
}

std::optional<int64_t> QuotaOf(const fs::path& group, bool v2) {
  const auto quota = PositiveNumber(group / (v2 ? "cpu.max" : "cpu.cfs_quota_us"));
  const auto period =
      v2 ? PositiveNumber(group / "cpu.max", 1) : PositiveNumber(group / "cpu.cfs_period_us");
  if (!quota || !period) return std::nullopt;
  return std::clamp<int64_t>(*quota / *period, 1, std::numeric_limits<int>::max());
}

}  // namespace

std::optional<int> CgroupQuota(const fs::path& root) { return Tightest(root, "cpu", QuotaOf); }

std::optional<int64_t> CgroupMemory(const fs::path& root) {
  return Tightest(root, "memory", [](const fs::path& group, bool v2) {
    return PositiveNumber(group / (v2 ? "memory.max" : "memory.limit_in_bytes"));
  });
}

}  // namespace sluice
