// Times a model on Sluice. engines.py describes the protocol.
//
// usage: model_worker MODEL THREADS on|off|forced [PRECISION]

#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/cpu_cap.h"
#include "cli/timing.h"
#include "core/error/error.h"
#include "core/formats/tensor_files.h"
#include "core/session/precision_names.h"
#include "core/session/session.h"

namespace sluice::cli {
namespace {

using nlohmann::json;

class ModelWorker {
 public:
  ModelWorker(const char* path, const SessionOptions& options)
      : session_(OrThrow(Session::Load(path, options))),
        load_ms_(Milliseconds(Clock::now() - start_)) {}

  json Answer(const json& request) {
    if (request.contains("inputs")) {
      const NamedTensors inputs = OrThrow(LoadTensors(request["inputs"]));
      feeds_ = {inputs.begin(), inputs.end()};
    }
    std::vector<Tensor> outputs;
    const auto run = [&] { outputs = OrThrow(session_.Run(feeds_)); };
    json figures = {{"load_ms", load_ms_}, {"first_ms", TimeMs(run)}};
    std::vector<double> samples;
    for (const Clock::time_point start = Clock::now();
         Milliseconds(Clock::now() - start) < request["ms"];) {
      samples.push_back(TimeMs(run));
    }
    if (!samples.empty()) figures["ms"] = Quantile(samples, 0.5);
    figures["peak_mb"] = MemoryMb("VmHWM:") - idle_mb_;
    figures["resident_mb"] = MemoryMb("VmRSS:") - idle_mb_;
    if (request.contains("outputs")) {
      OrThrow(SaveTensors(request["outputs"], {{"first", outputs[0]}}));
      figures["onednn_share"] = OneDnnShare();
    }
    return figures;
  }

 private:
  double OneDnnShare() const {
    std::map<std::string, double> ms;
    OrThrow(session_.Run(feeds_, {.observer = [&](const NodeEvent& event) {
                           ms[event.node.backend] += Milliseconds(event.end - event.start);
                         }}));
    return ms["onednn"] / (ms["onednn"] + ms["stock"]);
  }

  double idle_mb_ = MemoryMb("VmRSS:");
  Clock::time_point start_ = Clock::now();
  Session session_;
  double load_ms_;
  Feeds feeds_;
};

}  // namespace
}  // namespace sluice::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only its driver runs it.
int main(int argc, char** argv) {
  using sluice::Placement;
  sluice::CapStockKernelsLikeOneDnn();
  const std::string_view side = argv[3];
  sluice::cli::ModelWorker worker(
      argv[1], {.onednn = side != "off",
                .placement = side == "forced" ? Placement::kOneDnn : Placement::kAuto,
                .threads = std::stoi(argv[2]),
                .precision = sluice::PrecisionNamed("PRECISION", argc > 4 ? argv[4] : "high")});
  std::cout << "ready" << '\n';
  for (std::string line; std::getline(std::cin, line);)
    std::cout << worker.Answer(nlohmann::json::parse(line)) << '\n';
}
