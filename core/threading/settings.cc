#include "core/threading/settings.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/cgroup/cgroup.h"
#include "core/threading/machine.h"
#include "core/threading/thread_runtime.h"

namespace sluice {
namespace {

struct Range {
  int64_t least;
  int64_t most;
};

constexpr Range kThreads = {1, kMaxThreads};
constexpr Range kSpinMicroseconds = {0, 1'000'000};
constexpr Range kThresholdNanoseconds = {0, 1'000'000'000};

// Covers the gaps between the loops of a run, yet is small beside a request of a millisecond.
constexpr std::chrono::microseconds kDefaultSpin(200);

absl::StatusOr<int64_t> Parse(std::string_view setting, std::string_view text, Range range) {
  int64_t value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= range.least && value <= range.most) return value;
  return absl::InvalidArgumentError(absl::StrCat(
      setting, " is '", text, "': expected a whole number from ", range.least, " to ", range.most));
}

std::string_view Variable(const char* name) {
  const char* text = std::getenv(name);
  return absl::StripAsciiWhitespace(text == nullptr ? "" : text);
}

template <class Duration>
absl::StatusOr<Duration> ResolveDuration(std::optional<Duration> option, std::string_view name,
                                         const char* variable, Range range, Duration fallback) {
  if (!option && Variable(variable).empty()) return fallback;
  ABSL_ASSIGN_OR_RETURN(const int64_t count, option
                                                 ? Parse(name, absl::StrCat(option->count()), range)
                                                 : Parse(variable, Variable(variable), range));
  return Duration(count);
}

// The variable belongs to OpenMP, so a value that we cannot use is no error of ours.
std::optional<int> OpenMpThreads() {
  const std::string_view text = Variable("OMP_NUM_THREADS");
  if (text.empty()) return std::nullopt;
  const absl::StatusOr<int> first =
      ParseThreadCount("OMP_NUM_THREADS", text.substr(0, text.find(',')));
  if (first.ok()) return *first;

  static std::atomic_flag warned;
  if (!warned.test_and_set()) {
    std::fprintf(stderr, "sluice: warning: %s; ignoring it\n",
                 std::string(first.status().message()).c_str());
    ThreadRuntime::SilenceEnvironmentWarnings();
  }
  return std::nullopt;
}

absl::StatusOr<std::pair<int, std::string>> ResolveBudget(std::optional<int> option,
                                                          const std::vector<int>& cpus,
                                                          const std::filesystem::path& root) {
  if (option) {
    ABSL_RETURN_IF_ERROR(CheckThreadCount("the thread budget", *option));
    return std::pair(*option, "option");
  }
  if (const std::string_view text = Variable("SLUICE_NUM_THREADS"); !text.empty()) {
    ABSL_ASSIGN_OR_RETURN(const int count, ParseThreadCount("SLUICE_NUM_THREADS", text));
    return std::pair(count, "SLUICE_NUM_THREADS");
  }
  if (const std::optional<int> count = OpenMpThreads()) return std::pair(*count, "OMP_NUM_THREADS");

  const int cores = std::min(PhysicalCores(cpus, root), kMaxThreads);
  const std::optional<int> quota = CgroupQuota(root);
  if (quota && *quota < cores) return std::pair(*quota, "cgroup quota");
  return std::pair(cores, "physical cores in the affinity mask");
}

}  // namespace

absl::StatusOr<int> ParseThreadCount(std::string_view setting, std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(const int64_t count, Parse(setting, text, kThreads));
  return static_cast<int>(count);
}

absl::Status CheckThreadCount(std::string_view setting, int64_t count) {
  return ParseThreadCount(setting, absl::StrCat(count)).status();
}

absl::StatusOr<ThreadSettings> ResolveThreadSettings(const ThreadOptions& options,
                                                     const std::vector<int>& cpus,
                                                     const std::filesystem::path& root) {
  ThreadSettings settings;
  settings.runtime = ThreadRuntime::Name();
  ABSL_ASSIGN_OR_RETURN(std::tie(settings.budget, settings.budget_source),
                        ResolveBudget(options.budget, cpus, root));
  ABSL_ASSIGN_OR_RETURN(settings.spin, ResolveDuration(options.spin, "spin", "SLUICE_SPIN_US",
                                                       kSpinMicroseconds, kDefaultSpin));
  ABSL_ASSIGN_OR_RETURN(settings.parallel_threshold,
                        ResolveDuration(options.parallel_threshold, "parallel_threshold",
                                        "SLUICE_PARALLEL_THRESHOLD_NS", kThresholdNanoseconds,
                                        ThreadRuntime::DefaultThreshold()));
  if (options.pool && options.pool->NumThreads() < settings.budget - 1) {
    settings.budget = std::max(options.pool->NumThreads(), 0) + 1;
    settings.budget_source = "the host's pool and one caller";
  }
  return settings;
}

}  // namespace sluice
