#include "core/session/tune.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "core/formats/onnx_reader.h"
#include "core/graph/builder.h"
#include "core/session/model.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kLeastRuns = 6;
constexpr int kMostRounds = 32;  // A model whose shapes are random would never run out of steps.

// A round lasts up to so many times longer, until it has had its runs at a quiet time.
constexpr double kPatience = 3;
constexpr double kQuiet = 1.15;

// The same small work again and again, whose time shows how busy the machine is. A virtual
// machine's neighbours can halve its speed for seconds.
class Yardstick {
 public:
  double Nanoseconds() {
    std::array<double, 5> times;
    for (double& time : times) {
      const Clock::time_point start = Clock::now();
      model_.Run(feeds_);
      time = std::chrono::duration<double, std::nano>(Clock::now() - start).count();
    }
    std::ranges::sort(times);
    const double median = times[times.size() / 2];
    quietest_ = std::min(quietest_, median);
    return median;
  }

  double quietest() const { return quietest_; }

 private:
  static Graph DenseLayer() {
    GraphBuilder builder;
    builder.AddInput({"x"});
    builder.AddConstant("w", Zeros(DType::kFloat32, {128, 128}));
    builder.AddNode({.op = "MatMul"}, {"x", "w"}, {"y"});
    builder.AddOutput({"y"});
    return std::move(builder).Build();
  }

  Model model_{DenseLayer, {.onednn = false, .threads = 1}};
  Feeds feeds_ = {{"x", Zeros(DType::kFloat32, {192, 128})}};
  double quietest_ = HUGE_VAL;
};

void RunRound(Model& model, const Feeds& feeds, Seconds duration, Explorer& explorer,
              Yardstick& yardstick) {
  const Clock::time_point start = Clock::now();
  double before = yardstick.Nanoseconds();
  for (int runs = 1, quiet_runs = 0;; ++runs) {
    model.Run(feeds);
    const double after = yardstick.Nanoseconds();
    explorer.EndRun((before + after) / 2);
    quiet_runs += std::max(before, after) < kQuiet * yardstick.quietest() ? 1 : 0;
    before = after;
    const double patience = 2 * quiet_runs >= kLeastRuns ? 1 : kPatience;
    if (runs >= kLeastRuns && Clock::now() - start >= patience * duration) return;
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
  Tuned tuned;
  Explorer explorer;
  Yardstick yardstick;
  for (; tuned.rounds < kMostRounds; explorer.EndRound()) {
    Model trial([&] { return ReadOnnxModel(model); }, options, {.steering = &explorer});
    tuned.conditions = trial.conditions();
    trial.Run(feeds);
    explorer.EndRun(std::nullopt);
    if (!explorer.is_exploring()) break;
    on_round(++tuned.rounds);
    RunRound(trial, feeds, Seconds(seconds), explorer, yardstick);
  }
  tuned.yardstick_ns = yardstick.quietest();
  tuned.measurements = explorer.measurements();
  for (auto& [trial, measurement] : tuned.measurements) measurement.ns *= tuned.yardstick_ns;
  return tuned;
}

}  // namespace sluice
