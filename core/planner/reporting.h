// Says which kernel was made for a computation, and why. Only an observed run pays for this.

#pragma once

#include "core/planner/making.h"

namespace sluice {

// In the order of their rank, but for the one that was made, which is first.
std::vector<CandidateReport> ReportCandidates(const Made& made, const Environment& environment,
                                              const Team& team);

NodeReport ReportStep(const Computation& computation, const Made& made,
                      const Environment& environment, const Team& team);

// Of a step that makes `dense` for the node or output that is named `reader`.
NodeReport ReportCopy(const std::string& reader, const Layout& dense, bool converts,
                      const Cost& cost, const Environment& environment);

}  // namespace sluice
