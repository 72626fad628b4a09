// Prints what `sluice tune` measures on one thread, with the load of each kernel, for fit_rates.py.
//
// usage: rates_worker MODEL INPUTS.npz SECONDS

#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/cpu_cap.h"
#include "core/formats/tensor_files.h"
#include "core/session/tune.h"

// NOLINTNEXTLINE(bugprone-exception-escape): only its driver runs it.
int main(int /*argc*/, char** argv) {
  using namespace sluice;
  CapStockKernelsLikeOneDnn();
  const NamedTensors inputs = OrThrow(LoadTensors(argv[2]));
  const Tuned tuned =
      Tune(argv[1], {.onednn = true, .threads = 1, .precision = Precision::kBFloat16},
           {inputs.begin(), inputs.end()}, std::stod(argv[3]), [](int) {});
  nlohmann::json times = nlohmann::json::array();
  for (const auto& [trial, found] : tuned.measurements) {
    if (found.priced_as.empty()) continue;
    const Load& load = found.load;
    times.push_back({{"step", trial.step},
                     {"backend", trial.backend},
                     {"kernel", found.priced_as},
                     {"load", {load.flops, load.elements, load.weight_bytes, load.data_bytes}},
                     {"unrated_ns", found.unrated_ns},
                     {"ns", found.ns}});
  }
  std::cout << nlohmann::json{{"cpu_class", tuned.conditions.cpu_class},
                              {"yardstick_ns", tuned.yardstick_ns},
                              {"times", times}}
            << '\n';
}
