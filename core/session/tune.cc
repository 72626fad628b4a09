#include "core/session/tune.h"

#include <algorithm>
#include <chrono>

#include "core/formats/onnx_reader.h"
#include "core/session/model.h"

namespace sluice {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kLeastTurns = 5;
constexpr int kMostRounds = 32;  // A model whose shapes are random would never run out of steps.

// The two models take turns, and each runs once more to have the caches to itself. The times of
// `steady`, which are appended, show how the machine's own speed drifts.
void TakeTurns(Model& steady, Model& trial, Explorer& explorer, const Feeds& feeds,
               Seconds duration, std::vector<Seconds>& times) {
  const auto end = Clock::now() + duration;
  for (int turn = 0; turn < kLeastTurns || Clock::now() < end; ++turn) {
    steady.Run(feeds);
    const Clock::time_point start = Clock::now();
    steady.Run(feeds);
    times.emplace_back(Clock::now() - start);
    trial.Run(feeds);
    explorer.EndRun(std::nullopt);
    trial.Run(feeds);
    explorer.EndRun(times.back() / times.front());
  }
}

}  // namespace

std::string Tuned::file() const {
  Timings timings;
  for (const auto& [trial, measurement] : measurements) timings[trial] = measurement.ns;
  return FormatTuning(conditions, timings);
}

Tuned Tune(const std::filesystem::path& model, SessionOptions options, const Feeds& feeds,
           double seconds, absl::FunctionRef<void(int)> on_round) {
  options.placement = Placement::kAuto;
  options.tuning.clear();
  const auto read = [&] { return ReadOnnxModel(model); };
  Model steady(read, options);
  Tuned tuned = {steady.conditions()};
  Explorer explorer;
  std::vector<Seconds> times;
  for (; tuned.rounds < kMostRounds; explorer.EndRound()) {
    Model trial(read, options, {.steering = &explorer});
    trial.Run(feeds);
    if (!explorer.is_exploring()) break;
    on_round(++tuned.rounds);
    TakeTurns(steady, trial, explorer, feeds, Seconds(seconds), times);
  }
  if (times.empty()) return tuned;

  // As they would be at a quiet time.
  const Seconds first = times.front();
  std::ranges::sort(times);
  tuned.measurements = explorer.measurements();
  for (auto& [trial, measurement] : tuned.measurements)
    measurement.ns *= times[times.size() / 10] / first;
  return tuned;
}

}  // namespace sluice
