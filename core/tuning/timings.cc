#include "core/tuning/timings.h"

#include <algorithm>

namespace sluice {
namespace {

std::string OpsOf(const Computation& computation) {
  if (computation.parts.empty()) return std::string(computation.op);
  return absl::StrJoin(computation.parts, "+",
                       [](std::string* ops, const Computation& part) { *ops += OpsOf(part); });
}

}  // namespace

Trial::Trial(const Computation& computation, const Offer& offer)
    : step(OpsOf(computation)),
      backend(offer.contender->backend->name()),
      kernel(offer.candidate->name) {
  for (const Operand input : computation.inputs)
    absl::StrAppend(&step, input.is_constant() ? " constant " : " ", input.dtype(),
                    Dims{input.shape()});
  absl::StrAppend(&step, " ->");
  for (const TensorType& output : computation.parameters.outputs())
    absl::StrAppend(&step, " ", output.dtype, Dims{output.shape});
}

// A time is never weighed against an estimate, which may be for a much faster machine.
void ByTimings::Apply(Computation& computation, bool in_timed_group) const {
  bool timed = in_timed_group;
  for (Offer& offer : computation.offers) {
    const auto found = offer.accepts() ? timings_.find({computation, offer}) : timings_.end();
    if (found == timings_.end()) continue;
    offer.measured_ns = found->second;
    timed = true;
  }
  if (!timed && std::ranges::any_of(computation.offers, &Offer::accepts)) return;
  for (Offer& offer : computation.offers) offer.shunned = !offer.measured_ns;
  for (Computation& part : computation.parts) Apply(part, timed);
}

}  // namespace sluice
