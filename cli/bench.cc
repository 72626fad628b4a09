#include <atomic>
#include <ctime>

#include <future>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/timing.h"
#include "core/error/error.h"

namespace sluice::cli {
namespace {

// The same inputs for ever; or, if --dim has a range, each step of that once.
class Requests {
 public:
  Requests(const Session& session, const Arguments& arguments)
      : session_(session),
        arguments_(arguments),
        steps_(CountSteps(session, arguments)),
        first_(ReadOrMakeUpInputs(session, arguments, 0)) {}

  bool vary() const { return steps_.has_value(); }
  const Feeds& first() const { return first_; }

  // Runs the next, and returns its milliseconds. Thread-safe.
  std::optional<double> TimeNext() {
    const auto time = [&](const Feeds& feeds) {
      return TimeMs([&] { OrThrow(session_.Run(feeds)); });
    };
    if (!steps_) return time(first_);
    const int64_t step = taken_++;
    if (step >= *steps_) return std::nullopt;
    return time(ReadOrMakeUpInputs(session_, arguments_, step));
  }

 private:
  const Session& session_;
  const Arguments& arguments_;
  std::optional<int64_t> steps_;
  Feeds first_;
  std::atomic<int64_t> taken_ = 0;
};

// Every caller's latencies. This thread is one of the callers.
std::vector<double> Measure(Requests& requests, int callers, double seconds) {
  const auto call_while = [&](absl::FunctionRef<bool()> more) {
    std::vector<double> latencies;
    while (const std::optional<double> ms = requests.TimeNext()) {
      latencies.push_back(*ms);
      if (!more()) break;
    }
    return latencies;
  };
  std::atomic<bool> running = true;
  std::vector<std::future<std::vector<double>>> others;
  std::vector<double> latencies;
  {
    const absl::Cleanup stop = [&] { running = false; };
    while (std::ssize(others) + 1 < callers) {
      others.push_back(std::async(std::launch::async,
                                  [&] { return call_while([&] { return running.load(); }); }));
    }
    Progress progress("measuring", seconds);
    latencies = call_while([&] { return progress.Continue(); });
  }
  for (auto& other : others) std::ranges::copy(other.get(), std::back_inserter(latencies));
  return latencies;
}

}  // namespace

ExitStatus Bench(const Arguments& arguments) {
  const Clock::time_point start = Clock::now();
  const Session session = OrThrow(Session::Load(arguments.model, arguments.session));
  const double load_ms = Milliseconds(Clock::now() - start);
  Requests requests(session, arguments);
  const double first_run_ms = requests.TimeNext().value();
  const double first_planning_ms = session.cache_stats().planning_ms;
  if (!requests.vary()) Measure(requests, arguments.callers, std::min(arguments.seconds / 10, 0.5));
  const double planning_before = session.cache_stats().planning_ms;

  std::vector<double> latencies;
  const std::clock_t cpu_before = std::clock();
  const double wall_ms =
      TimeMs([&] { latencies = Measure(requests, arguments.callers, arguments.seconds); });
  const double cpu_ms = 1000 * static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;

  const auto runs = static_cast<double>(latencies.size());
  Json figures = {{"median_ms", Quantile(latencies, 0.5)},
                  {"p99_ms", Quantile(latencies, 0.99)},
                  {"runs_per_s", 1000 * runs / wall_ms},
                  {"runs", latencies.size()},
                  {"cores_busy", cpu_ms / wall_ms},
                  {"planning_ms", (session.cache_stats().planning_ms - planning_before) / runs},
                  {"load_ms", load_ms},
                  {"first_run_ms", first_run_ms},
                  {"first_planning_ms", first_planning_ms},
                  {"peak_rss_mb", MemoryMb("VmHWM:")}};
  const Json made_up = ListMadeUp(requests.first(), arguments);
  if (arguments.json) {
    figures["made_up_inputs"] = made_up;
    Print(figures);
    return kSuccess;
  }
  Table table;
  for (const auto& figure : figures.items()) {
    table.push_back({figure.key(), absl::StrFormat("%.5g", figure.value().get<double>())});
  }
  PrintTable(table, "lr");
  PrintMadeUp(made_up);
  return kSuccess;
}

}  // namespace sluice::cli
