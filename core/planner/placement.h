// The one place that chooses: between the candidates of all back ends, and between a fused group
// and its parts.

#pragma once

#include <span>
#include <vector>

#include "core/planner/report.h"
#include "core/planner/typed_graph.h"

namespace sluice {

// Asks every candidate for its estimate.
void CollectOffers(Computation& computation, const Environment& environment);

// How long an offer that accepts is expected to take on `team`.
double Nanoseconds(const Offer& offer, const Environment& environment, const Team& team);

// The computation's offers, the best first and those that decline last.
std::vector<const Offer*> Rank(const Computation& computation, const Environment& environment,
                               const Team& team);

// A computation that is to be one step of the plan.
struct Choice {
  const Computation* computation = nullptr;
  const Offer* best = nullptr;  // Null if none accepts, or none is needed.

  // The other ways of grouping that lost: its own parts, or groups that it ends.
  std::vector<CandidateReport> losers;

  Cost work() const { return best != nullptr ? best->estimate.work : Cost(); }
};

// It lists the losers only if it `explains`.
std::vector<Choice> Choose(std::span<const Computation> computations,
                           const Environment& environment, const Team& team, bool explains = false);

// Of the choices for one thread.
Cost TotalWork(const TypedGraph& graph, const Environment& environment);

// For each value, how many operands of the choices, and outputs of the graph, name it.
std::vector<int> CountReaders(const TypedGraph& graph, std::span<const Choice> choices);

CandidateReport ReportOn(const Offer& offer, const Environment& environment, const Team& team);

}  // namespace sluice
