#include "core/planner/reporting.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

void NoteFused(const Computation& computation, const Node* origin,
               std::vector<std::string>& names) {
  for (const Computation& part : computation.parts) NoteFused(part, origin, names);
  const std::string& name = computation.origin->name;
  if (computation.origin != origin && std::ranges::count(names, name) == 0) names.push_back(name);
}

// The back end's best candidate among those ranked, or null.
const CandidateReport* BestOf(const Contender& contender,
                              const std::vector<CandidateReport>& candidates) {
  const CandidateReport* best = nullptr;
  for (const CandidateReport& candidate : candidates) {
    if (candidate.backend != contender.backend->name()) continue;
    if (best == nullptr || (candidate.cost && !best->cost)) best = &candidate;
  }
  return best;
}

// How a back end other than the first fared.
std::string Verdict(const Contender& contender, const Computation& computation, bool measured,
                    const std::vector<CandidateReport>& candidates,
                    const Environment& environment) {
  const std::string& title = contender.backend->title();
  if (!contender.absence.empty()) return absl::StrCat(title, " is ", contender.absence);
  const CandidateReport* best = BestOf(contender, candidates);
  if (best == nullptr) return absl::StrCat("there is no ", title, " kernel for this op");
  for (const std::string_view name : {computation.shown_op(), {computation.origin->name}}) {
    if (environment.reserved_for_first.contains(name))
      return absl::StrCat(title, " is barred from '", name, "' by option");
  }
  if (!best->cost) return absl::StrCat(title, " declines: ", best->declined);
  if (contender.preferred) return absl::StrCat("placement is ", contender.backend->name());

  const Contender& first = environment.contenders.front();
  const CandidateReport* rival = BestOf(first, candidates);
  if (rival == nullptr || !rival->cost)
    return absl::StrCat(first.backend->title(), " has no kernel that takes it whole");
  return absl::StrFormat("%s %.1f us with %s, %.1f us with %s", measured ? "measured" : "estimated",
                         *rival->cost, first.backend->title(), *best->cost, title);
}

}  // namespace

std::vector<CandidateReport> ReportCandidates(const Made& made, const Environment& environment,
                                              const Team& team) {
  std::vector<CandidateReport> candidates;
  for (const Offer* offer : made.ranked) {
    CandidateReport report = ReportOn(*offer, environment, team);
    if (candidates.size() < made.refusals.size()) {
      report.cost.reset();
      report.declined = made.refusals[candidates.size()];
    }
    candidates.insert(offer == made.offer ? candidates.begin() : candidates.end(),
                      std::move(report));
  }
  return candidates;
}

NodeReport ReportStep(const Computation& computation, const Made& made,
                      const Environment& environment, const Team& team) {
  const Offer& offer = *made.offer;
  NodeReport report = {.name = computation.origin->name,
                       .op = std::string(computation.shown_op()),
                       .backend = offer.contender->backend->name(),
                       .flops = computation.parameters.flops(),
                       .candidates = ReportCandidates(made, environment, team)};
  NoteFused(computation, computation.origin, report.fused);
  report.kernel = made.needs.description.empty() ? offer.candidate->name : made.needs.description;
  const DType result = computation.parameters.outputs()[0].dtype;
  report.precision = offer.estimate.precision.empty()
                         ? Name(offer.candidate->traits.widens ? Widened(result) : result)
                         : offer.estimate.precision;
  for (const Contender& contender : std::span(environment.contenders).subspan(1)) {
    absl::StrAppend(&report.reason, report.reason.empty() ? "" : "; ",
                    Verdict(contender, computation, offer.measured_ns.has_value(),
                            report.candidates, environment));
  }
  for (const Layout& output : made.needs.outputs) report.output_bytes += BytesOf(output);
  return report;
}

NodeReport ReportCopy(const std::string& reader, const Layout& dense, bool converts,
                      const Cost& cost, const Environment& environment) {
  const std::string& backend = environment.contenders.front().backend->name();
  return {.name = reader + "/copy",
          .op = "Copy",
          .backend = backend,
          .kernel = "copy",
          .reason = absl::StrCat("'", reader, "' needs another ", converts ? "type" : "layout"),
          .output_bytes = BytesOf(dense),
          .precision = std::string(Name(dense.dtype)),
          .candidates = {{backend, "copy", cost.nanoseconds() / 1000}}};
}

}  // namespace sluice
