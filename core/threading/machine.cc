#include "core/threading/machine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it must precede the first OpenMP call.
const std::vector<int> kCpusAtLoad = Affinity();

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
    std::string siblings;
    std::ifstream(
        root / absl::StrCat("sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list")) >>
        siblings;
    cores.insert(siblings.empty() ? absl::StrCat(cpu) : siblings);
  }
  return std::max(1, static_cast<int>(cores.size()));
}

}  // namespace sluice
