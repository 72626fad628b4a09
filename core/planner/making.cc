#include "core/planner/making.h"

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

void Describe(const Computation& computation, const Offer& offer, const Environment& environment,
              Made& made) {
  NodeReport& report = made.report;
  report.name = computation.origin->name;
  report.op = computation.shown_op();
  NoteFused(computation, computation.origin, report.fused);
  report.backend = offer.contender->backend->name();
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
  report.flops = computation.parameters.flops();
  for (const Layout& output : made.needs.outputs) report.output_bytes += BytesOf(output);
}

}  // namespace

Made MakeKernel(const Computation& computation, std::span<const Offer* const> ranked,
                const Locate& locate, bool wants_narrow, const Environment& environment,
                Team& team) {
  const auto is_usable_first = [&](const Offer* offer) {
    return offer->accepts() && offer->contender == &environment.contenders.front();
  };
  const auto make_fallback = [&](KernelBuilder& builder) {
    const auto fallback = std::ranges::find_if(ranked, is_usable_first);
    if (fallback == ranked.end()) Fail(absl::StatusCode::kUnimplemented, "it has no fallback");
    return (*fallback)->candidate->make(computation.parameters, builder);
  };
  const KernelBuilder::Site site = {computation.parameters.outputs(),
                                    team,
                                    environment.weights,
                                    locate,
                                    make_fallback,
                                    wants_narrow};
  Made made;
  std::vector<CandidateReport>& candidates = made.report.candidates;
  for (const Offer* offer : ranked) candidates.push_back(ReportOn(*offer, environment, team));

  for (size_t place = 0; place < ranked.size() && ranked[place]->accepts(); ++place) {
    const Offer& offer = *ranked[place];
    try {
      const CandidateTraits& traits = offer.candidate->traits;
      KernelBuilder builder(site, offer.estimate.work, traits.widens, traits.writes_narrow);
      made.kernel = offer.candidate->make(computation.parameters, builder);
      made.needs = builder.TakeNeeds();
    } catch (const std::exception& exception) {
      const auto* error = dynamic_cast<const Error*>(&exception);
      const bool declines = error != nullptr && error->code() == absl::StatusCode::kUnimplemented;
      if (offer.candidate->traits.reports_failure && !declines) throw;
      if (!made.failure || is_usable_first(&offer)) made.failure = std::current_exception();
      candidates[place].cost.reset();
      candidates[place].declined =
          absl::StrCat(declines ? "" : "it could not be made: ", exception.what());
      continue;
    }
    made.failure = nullptr;
    made.offer = &offer;
    const auto winner = candidates.begin() + static_cast<ptrdiff_t>(place);
    std::rotate(candidates.begin(), winner, winner + 1);
    Describe(computation, offer, environment, made);
    return made;
  }
  if (!made.failure) {
    std::string message = absl::StrCat(kUnsupportedPrefix, "no kernel takes this ", computation.op);
    for (const CandidateReport& candidate : candidates)
      absl::StrAppend(&message, "; ", candidate.kernel, " declines: ", candidate.declined);
    made.failure = std::make_exception_ptr(Error(absl::StatusCode::kUnimplemented, message));
  }
  return made;
}

}  // namespace sluice
