#include "core/threading/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it must precede the first OpenMP call.
const std::vector<int> kCpusAtLoad = Affinity();

std::vector<std::string> Lines(const fs::path& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

std::string FirstLine(const fs::path& path) {
  const std::vector<std::string> lines = Lines(path);
  return lines.empty() ? "" : lines.front();
}

bool ListsCpu(std::string_view comma_separated) {
  const std::vector<std::string_view> names = absl::StrSplit(comma_separated, ',');
  return std::ranges::count(names, "cpu") > 0;
}

// The process's place in the v2 hierarchy, or in the v1 hierarchy that has the cpu controller.
std::optional<fs::path> CgroupOfProcess(const fs::path& root, bool v2) {
  for (const std::string& line : Lines(root / "proc/self/cgroup")) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 && (v2 ? fields[1].empty() : ListsCpu(fields[1]))) return fields[2];
  }
  return std::nullopt;
}

std::optional<int> QuotaOf(const fs::path& group, bool v2) {
  const std::string text = v2 ? FirstLine(group / "cpu.max")
                              : absl::StrCat(FirstLine(group / "cpu.cfs_quota_us"), " ",
                                             FirstLine(group / "cpu.cfs_period_us"));
  const std::pair<std::string_view, std::string_view> words = absl::StrSplit(text, ' ');
  int64_t quota = 0;
  int64_t period = 0;
  if (!absl::SimpleAtoi(words.first, &quota) || !absl::SimpleAtoi(words.second, &period) ||
      quota <= 0 || period <= 0) {
    return std::nullopt;
  }
  return static_cast<int>(std::clamp<int64_t>(quota / period, 1, std::numeric_limits<int>::max()));
}

}  // namespace

std::vector<int> ProcessCpus() {
  // With any of these, OpenMP narrows the main thread's mask to one place.
  for (const char* binding : {"OMP_PROC_BIND", "OMP_PLACES", "KMP_AFFINITY", "GOMP_CPU_AFFINITY"}) {
    const std::string_view value = absl::NullSafeStringView(std::getenv(binding));
    if (!value.empty() && !absl::EqualsIgnoreCase(value, "false") && !kCpusAtLoad.empty())
      return kCpusAtLoad;
  }
  return Affinity(getpid());
}

int PhysicalCores(const std::vector<int>& cpus, const fs::path& root) {
  std::set<std::string> cores;
  for (const int cpu : cpus) {
    const std::string siblings = FirstLine(
        root / absl::StrCat("sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list"));
    cores.insert(siblings.empty() ? absl::StrCat(cpu) : siblings);
  }
  return std::max(1, static_cast<int>(cores.size()));
}

std::optional<int> CgroupQuota(const fs::path& root) {
  std::optional<int> tightest;
  for (const std::string& line : Lines(root / "proc/self/mountinfo")) {
    // ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS
    const std::pair<std::string_view, std::string_view> halves = absl::StrSplit(line, " - ");
    const std::vector<std::string_view> mount = absl::StrSplit(halves.first, ' ');
    const std::vector<std::string_view> system = absl::StrSplit(halves.second, ' ');
    if (mount.size() < 5 || system.size() < 3) continue;
    const bool v2 = system[0] == "cgroup2";
    if (!v2 && (system[0] != "cgroup" || !ListsCpu(system[2]))) continue;
    const std::optional<fs::path> own = CgroupOfProcess(root, v2);
    if (!own) continue;

    fs::path group = root / fs::path(mount[4]).relative_path();
    const auto tighten = [&] {
      const std::optional<int> quota = QuotaOf(group, v2);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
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

}  // namespace sluice
