#include "core/planner/making.h"

#include <algorithm>

namespace sluice {

Made MakeKernel(const Computation& computation, std::vector<const Offer*> offers,
                const Surroundings& surroundings, const Environment& environment, Team& team) {
  Made made = {.ranked = std::move(offers)};
  const std::span<const Offer* const> ranked = made.ranked;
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
                                    surroundings.locate,
                                    std::cref(make_fallback),
                                    surroundings.destination,
                                    surroundings.wants_narrow};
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
      made.refusals.push_back(
          absl::StrCat(declines ? "" : "it could not be made: ", exception.what()));
      continue;
    }
    made.failure = nullptr;
    made.offer = &offer;
    return made;
  }
  if (!made.failure) {
    std::string message = absl::StrCat(kUnsupportedPrefix, "no kernel takes this ", computation.op);
    for (const Offer* offer : ranked)
      absl::StrAppend(&message, "; ", offer->candidate->name,
                      " declines: ", offer->estimate.declined);
    made.failure = std::make_exception_ptr(Error(absl::StatusCode::kUnimplemented, message));
  }
  return made;
}

}  // namespace sluice
