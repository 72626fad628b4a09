// Times a dense addition at growing sizes, on one thread and on two.

#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/crossover.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/timing.h"
#include "core/elementwise/formula_loop.h"
#include "core/tensor/storage.h"

namespace sluice::cli {
namespace {

constexpr double kSecondsPerSize = 0.15;
constexpr int kCallsPerSample = 8;

Timing TimeAddition(const ThreadShare& threads, int64_t elements) {
  const Tensor x = Zeros(DType::kFloat32, {elements});
  const Tensor y = Zeros(DType::kFloat32, {elements});
  const Tensor sum = Zeros(DType::kFloat32, {elements});
  const FormulaLoop add(FormulaOf("Add", {DType::kFloat32, DType::kFloat32}),
                        std::array{sum.layout(), x.layout(), y.layout()});
  const auto call = [&](Team& team) {
    add.Run(std::array<const void*, 2>{x.data(), y.data()}, sum.data(), team);
    return absl::OkStatus();
  };
  const auto time_us = [&](bool one_thread) {
    const auto calls = [&] {
      for (int i = 0; i < kCallsPerSample; ++i)
        OrThrow(threads.Run(call, {.one_thread = one_thread}));
    };
    calls();  // Moves the data to the caches that will use it.
    return 1000 * TimeMs(calls) / kCallsPerSample;
  };

  std::vector<double> serial;
  std::vector<double> parallel;
  for (Progress progress(absl::StrCat(elements, " elements"), kSecondsPerSize);
       serial.empty() || progress.Continue();) {
    serial.push_back(time_us(true));
    parallel.push_back(time_us(false));
  }
  return {elements, add.cost().nanoseconds(), Quantile(serial, 0.5), Quantile(parallel, 0.5)};
}

}  // namespace

ExitStatus Calibrate(const Arguments& arguments) {
  const ThreadSettings settings = OrThrow(CurrentThreadSettings());
  Require(settings.budget > 1, "there is nothing to calibrate: the budget is 1 thread, from ",
          settings.budget_source);
  OrThrow(ConfigureThreads({.budget = 2, .parallel_threshold = std::chrono::nanoseconds(0)}));
  const ThreadShare threads = OrThrow(ThreadShare::Create({}));

  std::vector<Timing> timings;
  for (int64_t elements = 1 << 12; elements <= 1 << 22; elements *= 2)
    timings.push_back(TimeAddition(threads, elements));
  const int64_t threshold = ThresholdFor(timings);

  Json sizes = Json::array();
  Table table = {{"elements", "1 thread, us", "2 threads, us"}};
  for (const Timing& timing : timings) {
    sizes.push_back({{"elements", timing.elements},
                     {"serial_us", timing.serial_us},
                     {"parallel_us", timing.parallel_us}});
    table.push_back({absl::StrCat(timing.elements), absl::StrFormat("%.1f", timing.serial_us),
                     absl::StrFormat("%.1f", timing.parallel_us)});
  }
  if (arguments.json) {
    Print({{"parallel_threshold_ns", threshold}, {"sizes", sizes}});
    return kSuccess;
  }
  PrintTable(table, "rrr");
  if (!timings.back().parallel_wins())
    std::cout << "\nTwo threads lost even at the largest size. Is the machine busy?\n";
  std::cout << "\nThe threshold is " << settings.parallel_threshold.count()
            << " now. For this machine:\n"
            << "export SLUICE_PARALLEL_THRESHOLD_NS=" << threshold << '\n';
  return kSuccess;
}

}  // namespace sluice::cli
