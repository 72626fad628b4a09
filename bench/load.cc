// Puts a load on sessions, and prints its figures as JSON. A request runs each model in turn.
// With no model, it times an empty parallel loop instead.
//
// usage: load BUDGET CAP SESSIONS CALLERS_EACH PAUSE_MS DURATION_MS [MODEL...]

#include <ctime>
#include <future>
#include <iostream>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "cli/timing.h"
#include "core/error/error.h"
#include "core/session/session.h"

namespace sluice::cli {
namespace {

using std::chrono::milliseconds;

struct Loaded {
  Session session;
  Feeds feeds;
};

Loaded Load(const std::string& path, int cap) {
  Loaded loaded = {OrThrow(Session::Load(path, {.threads = cap}))};
  std::mt19937 random(0);
  std::normal_distribution<float> normal;
  for (const TensorSpec& input : loaded.session.inputs()) {
    Shape shape;
    for (const Dimension& dimension : input.shape.value())
      shape.push_back(dimension.size.value_or(1));
    const Tensor& tensor = loaded.feeds[input.name] =
        OrThrow(Tensor::Allocate(DType::kFloat32, shape));
    for (float& value : tensor.values<float>()) value = normal(random);
  }
  return loaded;
}

std::vector<double> Call(const std::vector<Loaded>& models, milliseconds pause,
                         Clock::time_point end) {
  std::vector<double> latencies;
  while (Clock::now() < end) {
    latencies.push_back(TimeMs([&] {
      for (const Loaded& model : models) OrThrow(model.session.Run(model.feeds));
    }));
    std::this_thread::sleep_for(pause);
  }
  return latencies;
}

std::vector<double> Measure(const std::vector<std::vector<Loaded>>& groups, int callers,
                            milliseconds pause, milliseconds duration) {
  const Clock::time_point end = Clock::now() + duration;
  std::vector<std::future<std::vector<double>>> running;
  for (size_t i = 0; i < groups.size() * callers; ++i) {
    running.push_back(
        std::async(std::launch::async, Call, std::cref(groups[i % groups.size()]), pause, end));
  }
  std::vector<double> latencies;
  for (auto& caller : running) std::ranges::copy(caller.get(), std::back_inserter(latencies));
  return latencies;
}

// Each piece waits until all have begun, or the leader would be done before anyone joined.
void TimeEmptyLoop() {
  constexpr int kLoops = 1000;
  std::vector<double> samples;
  OrThrow(OrThrow(ThreadShare::Create({})).Run([&](Team& team) {
    while (samples.size() < 200) {
      samples.push_back(TimeMs([&] {
        for (int loop = 0; loop < kLoops; ++loop) {
          std::atomic<int> absent = team.width();
          team.ForEach(team.width(), team.width(), [&](int64_t, int) {
            for (--absent; absent > 0;) {
            }
          });
        }
      }));
    }
    return absl::OkStatus();
  }));
  std::cout << absl::StrFormat(R"({"loop_us": %g})", 1000 * Quantile(samples, 0.5) / kLoops);
}

void Main(const std::vector<std::string>& words) {
  Require(words.size() >= 6,
          "usage: load BUDGET CAP SESSIONS CALLERS_EACH PAUSE_MS DURATION_MS [MODEL...]");
  OrThrow(ConfigureThreads({.budget = std::stoi(words[0])}));
  if (words.size() == 6) return TimeEmptyLoop();

  std::vector<std::vector<Loaded>> groups(std::stoi(words[2]));
  for (std::vector<Loaded>& group : groups) {
    for (const std::string& path : std::span(words).subspan(6))
      group.push_back(Load(path, std::stoi(words[1])));
  }
  const auto measure = [&](int duration_ms) {
    return Measure(groups, std::stoi(words[3]), milliseconds(std::stoi(words[4])),
                   milliseconds(duration_ms));
  };
  measure(300);
  std::vector<double> latencies;
  const std::clock_t cpu_before = std::clock();
  const double wall_ms = TimeMs([&] { latencies = measure(std::stoi(words[5])); });
  const double cpu_ms = 1000 * static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  const auto runs = static_cast<double>(latencies.size());
  std::cout << absl::StrFormat(
      R"({"median_ms": %g, "p99_ms": %g, "runs_per_s": %g, "cpu_ms_per_run": %g, "cores_busy": %g})",
      Quantile(latencies, 0.5), Quantile(latencies, 0.99), 1000 * runs / wall_ms, cpu_ms / runs,
      cpu_ms / wall_ms);
}

}  // namespace
}  // namespace sluice::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): Catching() takes them all.
  const absl::Status status = sluice::Catching([&] { sluice::cli::Main({argv + 1, argv + argc}); });
  std::cerr << status.message();
  return status.ok() ? 0 : 2;
}
