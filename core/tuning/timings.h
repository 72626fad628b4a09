// How long the candidates took on this machine, and placement by that.

#pragma once

#include <compare>
#include <map>
#include <string>

#include "core/planner/steering.h"

namespace sluice {

// One candidate on one kind of step. Steps of the same ops and shapes are taken to be alike.
struct Trial {
  Trial() = default;
  Trial(const Computation& computation, const Offer& offer);

  std::string step;
  std::string backend;
  std::string kernel;

  auto operator<=>(const Trial&) const = default;
};

using Timings = std::map<Trial, double>;  // In nanoseconds.

// It only ranks the candidates that accept a step, so no timing can make an answer wrong.
class ByTimings final : public Steering {
 public:
  explicit ByTimings(Timings timings) : timings_(std::move(timings)) {}

  void Steer(Computation& computation) override { Apply(computation, /*in_timed_group=*/false); }

 private:
  void Apply(Computation& computation, bool in_timed_group) const;

  Timings timings_;
};

}  // namespace sluice
