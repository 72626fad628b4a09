// Times a model's candidates on this machine. For Sluice's own programs.

#pragma once

#include <filesystem>

#include "absl/functional/function_ref.h"
#include "core/session/session.h"
#include "core/tuning/explorer.h"
#include "core/tuning/tuning_file.h"

namespace sluice {

struct Tuned {
  Conditions conditions;
  std::map<Trial, Measurement> measurements;
  int rounds = 0;
  double yardstick_ns =
      0;  // Of some fixed work, at the quietest time. The times are scaled to that.

  std::string file() const;
};

// Each round of candidates is timed for `seconds`, after a call of `on_round` with its number.
// Throws Error.
Tuned Tune(const std::filesystem::path& model, SessionOptions options, const Feeds& feeds,
           double seconds, absl::FunctionRef<void(int)> on_round);

}  // namespace sluice
