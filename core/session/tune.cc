#include "core/session/tune.h"

#include <algorithm>
#include <chrono>

#include "core/formats/onnx_reader.h"
#include "core/session/model.h"

namespace sluice {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr size_t kLeastTurns = 3;
constexpr int kMostRounds = 32;  // A model whose shapes are random would never run out of steps.

// The two models take turns, and each runs once more to have the caches to itself. Returns the
// median time of `steady`, which shows how the machine's own speed drifts.
Seconds TakeTurns(Model& steady, Model& trial, Explorer& explorer, const Feeds& feeds,
                  Seconds duration) {
  std::vector<Seconds> times;
  for (const auto end = Clock::now() + duration;
       times.size() < kLeastTurns || Clock::now() < end;) {
    steady.Run(feeds);
    const Clock::time_point start = Clock::now();
    steady.Run(feeds);
    times.emplace_back(Clock::now() - start);
    for (const bool counts : {false, true}) {
      trial.Run(feeds);
      explorer.EndRun(counts);
    }
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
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
  for (Seconds first_time{}; tuned.rounds < kMostRounds;) {
    Seconds time{};
    {
      Model trial(read, options, {.steering = &explorer});
      trial.Run(feeds);
      if (!explorer.is_exploring()) break;
      on_round(++tuned.rounds);
      time = TakeTurns(steady, trial, explorer, feeds, Seconds(seconds));
    }
    if (tuned.rounds == 1) first_time = time;
    explorer.EndRound(time / first_time);
  }
  tuned.measurements = explorer.measurements();
  return tuned;
}

}  // namespace sluice
