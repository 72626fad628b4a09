// Trains a classifier of digits with the eager operations, on whichever threads the variant has.
//
//   tools/bazel run --config=mkl_threadpool //examples/train -- FOLDER --threads 2

#include <chrono>
#include <cmath>
#include <iostream>
#include <numeric>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/session/info.h"
#include "examples/train/lent_pool.h"
#include "examples/train/network.h"
#include "examples/train/options.h"

namespace train {
namespace {

namespace eager = sluice::eager;
using sluice::Tensor;
using Clock = std::chrono::steady_clock;

// Written out, since std::shuffle's order differs between libraries.
eager::Result ShuffledIndices(int64_t count, std::mt19937& random) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i < count; ++i) std::swap(order[i], order[random() % (i + 1)]);
  return Tensor::FromValues({count}, order);
}

struct Epoch {
  double loss = 0;  // The mean over its steps.
  double steps_per_second = 0;
};

absl::StatusOr<Epoch> RunEpoch(Network& network, const Examples& examples, const Options& options,
                               std::mt19937& random) {
  const Clock::time_point start = Clock::now();
  ABSL_ASSIGN_OR_RETURN(const Tensor order, ShuffledIndices(examples.count(), random));
  double total_loss = 0;
  int steps = 0;
  for (int64_t first = 0; first < examples.count(); first += options.batch, ++steps) {
    ABSL_ASSIGN_OR_RETURN(const Tensor picks,
                          eager::Slice(order, 0, {first, first + options.batch}));
    Examples batch;
    ABSL_ASSIGN_OR_RETURN(batch.images, eager::Gather(examples.images, picks));
    ABSL_ASSIGN_OR_RETURN(batch.labels, eager::Gather(examples.labels, picks));
    ABSL_ASSIGN_OR_RETURN(const float loss, network.Learn(batch, options.rate));
    if (!std::isfinite(loss)) return absl::OutOfRangeError("the loss diverged: lower --rate");
    total_loss += loss;
  }
  const std::chrono::duration<double> seconds = Clock::now() - start;
  return Epoch{total_loss / steps, steps / seconds.count()};
}

absl::Status Train(const Mnist& data, const Options& options) {
  std::cout << absl::StrFormat("network: %d-%d-%d, on %d images, with %d held out\n\n",
                               data.training.pixels(), Network::kHidden, kDigits,
                               data.training.count(), data.held_out.count());
  std::mt19937 random(0);
  ABSL_ASSIGN_OR_RETURN(Network network,
                        Network::Create(data.training.pixels(), random, options.kernels));
  std::cout << "epoch       loss   held out   steps/s\n";
  for (int number = 1; number <= options.epochs; ++number) {
    ABSL_ASSIGN_OR_RETURN(const Epoch epoch, RunEpoch(network, data.training, options, random));
    ABSL_ASSIGN_OR_RETURN(const double accuracy, network.Accuracy(data.held_out));
    std::cout << absl::StrFormat("%5d %10.6f %9.2f%% %9.0f\n", number, epoch.loss, 100 * accuracy,
                                 epoch.steps_per_second)
              << std::flush;
  }
  return absl::OkStatus();
}

absl::Status Run(int argc, char** argv) {
  ABSL_ASSIGN_OR_RETURN(Options options, ParseOptions(argc, argv));
  if (options.help) {
    std::cout << kUsage;
    return absl::OkStatus();
  }

  // Nothing after this depends on whose threads they are. The budget covers oneDNN too.
  const auto pool =
      options.host_threads ? std::make_shared<LentPool>(*options.host_threads) : nullptr;
  ABSL_RETURN_IF_ERROR(sluice::ConfigureThreads({.budget = options.threads, .pool = pool}));

  ABSL_ASSIGN_OR_RETURN(const sluice::RuntimeInfo info,
                        sluice::GetRuntimeInfo(options.kernels.onednn));
  ABSL_ASSIGN_OR_RETURN(const Mnist data, ReadMnist(options.folder));
  const char* own_threads = info.threads.runtime == "openmp" ? "OpenMP" : "the Eigen pool";
  std::cout << absl::StrFormat("threads: at most %d, from %s\noneDNN:  %s\n", info.threads.budget,
                               pool ? "the host's pool" : own_threads, info.onednn_switch.reason);

  std::set<std::string> kernels;
  options.kernels.observer = [&](const sluice::NodeEvent& event) {
    const sluice::NodeReport& step = event.node;
    kernels.insert(absl::StrCat(step.op, " ran on ", step.backend, ": ", step.kernel));
  };
  ABSL_RETURN_IF_ERROR(Train(data, options));

  std::cout << '\n';
  for (const std::string& kernel : kernels) std::cout << kernel << '\n';
  if (pool) std::cout << "the host's pool was given " << pool->tasks_given() << " tasks\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace train

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const absl::Status status = train::Run(argc, argv);
  if (status.ok()) return 0;
  std::cerr << "train: " << status.message() << '\n';
  return 2;
}
