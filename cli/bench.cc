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

// Every caller's latencies. This thread is one of the callers.
std::vector<double> Measure(const Session& session, const Feeds& feeds, int callers,
                            double seconds) {
  const auto call_while = [&](absl::FunctionRef<bool()> more) {
    std::vector<double> latencies;
    do {
      latencies.push_back(TimeMs([&] { OrThrow(session.Run(feeds)); }));
    } while (more());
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
  const Feeds feeds = ReadOrMakeUpInputs(session, arguments);
  const double first_run_ms = TimeMs([&] { OrThrow(session.Run(feeds)); });
  Measure(session, feeds, arguments.callers, std::min(arguments.seconds / 10, 0.5));

  std::vector<double> latencies;
  const std::clock_t cpu_before = std::clock();
  const double wall_ms =
      TimeMs([&] { latencies = Measure(session, feeds, arguments.callers, arguments.seconds); });
  const double cpu_ms = 1000 * static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;

  const Json figures = {{"median_ms", Quantile(latencies, 0.5)},
                        {"p99_ms", Quantile(latencies, 0.99)},
                        {"runs_per_s", 1000 * static_cast<double>(latencies.size()) / wall_ms},
                        {"runs", latencies.size()},
                        {"cores_busy", cpu_ms / wall_ms},
                        {"load_ms", load_ms},
                        {"first_run_ms", first_run_ms},
                        {"peak_rss_mb", MemoryMb("VmHWM:")}};
  Table table;
  for (const auto& figure : figures.items()) {
    table.push_back({figure.key(), absl::StrFormat("%.5g", figure.value().get<double>())});
  }
  arguments.json ? Print(figures) : PrintTable(table, "lr");
  return kSuccess;
}

}  // namespace sluice::cli
