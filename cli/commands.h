// The commands, and the arguments that main.cc parses for them. Each throws Error for bad input.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/session/session.h"

namespace sluice::cli {

enum ExitStatus : uint8_t { kSuccess = 0, kDifferenceFound = 1, kBadInput = 2 };

struct Arguments {
  std::string model;
  std::vector<std::string> inputs;      // NAME=FILE or FILE.
  std::vector<std::string> dimensions;  // NAME=N or NAME=FIRST:LAST.
  SessionOptions session;
  bool json = false;

  std::string output;
  std::string trace;
  double seconds = 2;
  int callers = 1;
  std::optional<double> tolerance;
};

ExitStatus Info(const Arguments& arguments);
ExitStatus Ops(const Arguments& arguments);
ExitStatus Run(const Arguments& arguments);
ExitStatus Explain(const Arguments& arguments);
ExitStatus Bench(const Arguments& arguments);
ExitStatus Profile(const Arguments& arguments);
ExitStatus Compare(const Arguments& arguments);
ExitStatus Tune(const Arguments& arguments);
ExitStatus Calibrate(const Arguments& arguments);

}  // namespace sluice::cli
