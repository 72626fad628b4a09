// Times two sessions against each other.

#pragma once

#include <utility>
#include <vector>

#include "cli/terminal.h"
#include "cli/timing.h"
#include "core/error/error.h"
#include "core/session/session.h"

namespace sluice::cli {

// The median milliseconds of each. They take turns, so that the machine's drift falls on both.
inline std::pair<double, double> TimeInTurns(const Session& first, const Session& second,
                                             const Feeds& feeds, double seconds) {
  OrThrow(first.Run(feeds));
  OrThrow(second.Run(feeds));
  std::vector<double> first_ms;
  std::vector<double> second_ms;
  for (Progress progress("timing", seconds); first_ms.empty() || progress.Continue();) {
    first_ms.push_back(TimeMs([&] { OrThrow(first.Run(feeds)); }));
    second_ms.push_back(TimeMs([&] { OrThrow(second.Run(feeds)); }));
  }
  return {Quantile(first_ms, 0.5), Quantile(second_ms, 0.5)};
}

}  // namespace sluice::cli
