// The command line.

#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/eager/eager.h"

namespace train {

inline constexpr std::string_view kUsage = R"(usage: train FOLDER [OPTION...]
Trains a classifier of digits on MNIST's four files in FOLDER.

  --epochs N               passes over the images; 10 otherwise
  --batch N                images in each step; 64 otherwise
  --rate X                 the learning rate; 0.1 otherwise
  --threads N              the most threads that compute at once
  --host-pool N            lend Sluice a pool of so many threads
  --onednn on|off          the switch
  --placement auto|onednn  the fastest kernel, or oneDNN wherever it can
)";

struct Options {
  bool help = false;
  std::filesystem::path folder;
  int epochs = 10;
  int batch = 64;
  float rate = 0.1F;
  std::optional<int> threads;
  std::optional<int> host_threads;
  sluice::eager::KernelOptions kernels;
};

absl::StatusOr<Options> ParseOptions(int argc, char** argv);

}  // namespace train
