#include "core/planner/placement.h"

#include <algorithm>
#include <cmath>

#include "core/tensor/storage.h"

namespace sluice {
namespace {

// How many calls share the cost of making it. A length may never come again, which leaves only the
// equal layers of one run.
double UsesOfAKernel(Variety variety) {
  return variety == Variety::kLengths ? 5 : variety == Variety::kBatchSizes ? 50 : HUGE_VAL;
}

// Of calling one more kernel. It decides for a group that saves nothing else.
constexpr double kStepNs = 20;

// Lower is better.
struct Score {
  int displaced = 0;  // Nodes that a preferred back end does not get.
  int shunned = 0;
  double ns = 0;

  auto operator<=>(const Score&) const = default;
};

constexpr Score kImpossible = {1 << 20, 0, 1e18};

// An operand far larger than the result is only sampled, as Gather's is.
Cost CostOfTouching(const Computation& computation) {
  int64_t written = 0;
  for (const TensorType& output : computation.parameters.outputs())
    written += BytesOf(output.dtype, output.shape);
  int64_t read = 0;
  for (const Operand input : computation.inputs) read += std::min(input.bytes(), 16 * written);
  return {.bytes = static_cast<double>(written + read)};
}

// Each element of half precision is read as 2 bytes and written as 4, or the reverse.
Cost CostOfWidening(const Computation& computation) {
  int64_t elements = 0;
  for (const Operand input : computation.inputs) {
    if (kHalves.contains(input.dtype()) && !input.is_constant()) elements += input.size();
  }
  for (const TensorType& output : computation.parameters.outputs()) {
    if (kHalves.contains(output.dtype)) elements += Product(output.shape);
  }
  return {.bytes = 6 * static_cast<double>(elements)};
}

Estimate Ask(const Contender& contender, const Candidate& candidate, const Computation& computation,
             const Environment& environment) {
  Estimate estimate = candidate.estimate ? candidate.estimate(computation.parameters)
                                         : Estimate{CostOfTouching(computation)};
  if (!estimate.declined.empty()) return estimate;
  if (estimate.needs > environment.precision) {
    return Decline(estimate.needs == Precision::kHigh ? "it needs the precision 'high'"
                                                      : "it needs the precision 'bfloat16'");
  }
  if (candidate.traits.needs_reuse && environment.runs_once)
    return Decline("one run would not repay preparing the weights");
  if (estimate.load) {
    const Rate* rate = contender.backend->RateOf(
        estimate.priced_as.empty() ? candidate.name : estimate.priced_as, contender.cpu);
    if (rate == nullptr) return Decline("it does not suit this class of CPU");
    estimate.work = estimate.work + rate->CostOf(*estimate.load);
    estimate.call_ns += rate->call_ns;
  }
  if (candidate.traits.widens) estimate.work = estimate.work + CostOfWidening(computation);
  return estimate;
}

// Its parts too, or splitting it would get round the bar.
void ReserveFor(const Contender& only, Computation& computation) {
  for (Offer& offer : computation.offers) {
    if (offer.contender != &only) offer.estimate = Decline("it is barred by option");
  }
  for (Computation& part : computation.parts) ReserveFor(only, part);
}

int CountLeaves(const Computation& computation) {
  int leaves = computation.parts.empty() ? 1 : 0;
  for (const Computation& part : computation.parts) leaves += CountLeaves(part);
  return leaves;
}

std::string BackendsOf(std::span<const Choice> choices) {
  std::set<std::string_view> names;
  for (const Choice& choice : choices) {
    if (choice.best != nullptr) names.insert(choice.best->contender->backend->name());
  }
  return absl::StrJoin(names, "+");
}

class Chooser {
 public:
  Chooser(const Environment& environment, const Team& team, bool explains = false)
      : environment_(environment),
        team_(team),
        explains_(explains),
        has_preferred_(std::ranges::any_of(environment.contenders, &Contender::preferred)) {}

  Score ScoreOf(const Offer& offer, const Computation& computation) const {
    return {has_preferred_ && !offer.contender->preferred ? CountLeaves(computation) : 0,
            offer.shunned ? 1 : 0, Nanoseconds(offer, environment_, team_)};
  }

  // Appends the steps that compute it best, and returns their score.
  Score Add(const Computation& computation, std::vector<Choice>& chosen) const {
    const Offer* best = nullptr;
    Score whole = computation.needs_no_kernel() ? Score() : kImpossible;
    for (const Offer& offer : computation.offers) {
      if (!offer.accepts()) continue;
      const Score score = ScoreOf(offer, computation);
      if (best != nullptr && whole <= score) continue;
      best = &offer;
      whole = score;
    }
    Choice choice = {&computation, best};
    if (!computation.parts.empty()) {
      const size_t first = chosen.size();
      Score apart = {.ns = kStepNs * static_cast<double>(computation.parts.size() - 1)};
      for (const Computation& part : computation.parts) {
        const Score score = Add(part, chosen);
        apart = {apart.displaced + score.displaced, apart.shunned + score.shunned,
                 apart.ns + score.ns};
      }
      if (best == nullptr || apart < whole) {
        for (const Offer& offer : computation.offers) {
          if (explains_) chosen.back().losers.push_back(ReportOn(offer, environment_, team_));
        }
        return apart;
      }
      if (explains_) {
        choice.losers.push_back(
            {BackendsOf(std::span(chosen).subspan(first)), "separate steps", apart.ns / 1000});
      }
      chosen.resize(first);
    }
    chosen.push_back(std::move(choice));
    return whole;
  }

 private:
  const Environment& environment_;
  const Team& team_;
  bool explains_;
  bool has_preferred_;
};

}  // namespace

void CollectOffers(Computation& computation, const Environment& environment) {
  for (const Contender& contender : environment.contenders) {
    const auto candidates =
        contender.backend->CandidatesFor(computation.parameters.kind(), computation.op);
    computation.offers.reserve(computation.offers.size() + candidates.size());
    for (const Candidate* candidate : candidates) {
      computation.offers.push_back(
          {&contender, candidate, Ask(contender, *candidate, computation, environment)});
    }
  }
  if (environment.reserved_for_first.contains(computation.shown_op()) ||
      environment.reserved_for_first.contains(computation.origin->name)) {
    ReserveFor(environment.contenders.front(), computation);
  }
}

double Nanoseconds(const Offer& offer, const Environment& environment, const Team& team) {
  const Estimate& estimate = offer.estimate;
  const double expected =
      estimate.work.nanoseconds() / team.WidthFor(estimate.work) + estimate.call_ns;
  return offer.measured_ns.value_or(expected) * estimate.reluctance +
         estimate.making_ns / UsesOfAKernel(environment.variety);
}

std::vector<const Offer*> Rank(const Computation& computation, const Environment& environment,
                               const Team& team) {
  std::vector<const Offer*> ranked;
  ranked.reserve(computation.offers.size());
  for (const Offer& offer : computation.offers) ranked.push_back(&offer);
  const Chooser chooser(environment, team);
  std::ranges::sort(ranked, {}, [&](const Offer* offer) {
    return std::tuple(!offer->accepts(),
                      offer->accepts() ? chooser.ScoreOf(*offer, computation) : Score(), offer);
  });
  return ranked;
}

std::vector<Choice> Choose(std::span<const Computation> computations,
                           const Environment& environment, const Team& team, bool explains) {
  std::vector<Choice> chosen;
  chosen.reserve(computations.size());
  const Chooser chooser(environment, team, explains);
  for (const Computation& computation : computations) chooser.Add(computation, chosen);
  return chosen;
}

Cost TotalWork(const TypedGraph& graph, const Environment& environment) {
  Cost total;
  for (const Choice& choice : Choose(graph.computations, environment, SerialTeam()))
    total = total + choice.work();
  return total;
}

std::vector<int> CountReaders(const TypedGraph& graph, std::span<const Choice> choices) {
  std::vector<int> readers(graph.values.size());
  for (const ValueId output : graph.outputs) ++readers[output];
  for (const Choice& choice : choices) {
    for (const Operand input : choice.computation->inputs) ++readers[input.id()];
  }
  return readers;
}

CandidateReport ReportOn(const Offer& offer, const Environment& environment, const Team& team) {
  CandidateReport report = {.backend = offer.contender->backend->name(),
                            .kernel = std::string(offer.candidate->name),
                            .declined = std::string(offer.estimate.declined)};
  if (offer.accepts()) report.cost = Nanoseconds(offer, environment, team) / 1000;
  return report;
}

}  // namespace sluice
