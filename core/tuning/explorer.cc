#include "core/tuning/explorer.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace sluice {
namespace {

// No estimate is so wrong that a slower candidate could win.
constexpr double kHopeless = 4;

double ExpectedNs(const Offer& offer) {
  return offer.estimate.work.nanoseconds() + offer.estimate.call_ns;
}

// Of the best offer, or else of the parts.
double ExpectedNs(const Computation& computation) {
  std::optional<double> best;
  for (const Offer& offer : computation.offers) {
    if (offer.accepts()) best = std::min(best.value_or(HUGE_VAL), ExpectedNs(offer));
  }
  if (best) return *best;
  double sum = 0;
  for (const Computation& part : computation.parts) sum += ExpectedNs(part);
  return sum;
}

// Splitting can pay only if it opens the heaviest part to a candidate that refuses the group.
bool IsWorthSplitting(const Computation& group) {
  if (group.parts.empty()) return false;
  if (std::ranges::none_of(group.offers, &Offer::accepts)) return true;
  const Computation& heaviest = *std::ranges::max_element(
      group.parts, {}, [](const Computation& part) { return ExpectedNs(part); });
  return std::ranges::any_of(heaviest.offers, [&](const Offer& offer) {
    return offer.accepts() && std::ranges::none_of(group.offers, [&](const Offer& whole) {
             return whole.accepts() && whole.candidate == offer.candidate;
           });
  });
}

void ShunAllBut(const Offer* spared, Computation& computation) {
  for (Offer& offer : computation.offers) offer.shunned = &offer != spared;
}

void ShunParts(Computation& group) {
  for (Computation& part : group.parts) {
    ShunAllBut(nullptr, part);
    ShunParts(part);
  }
}

Measurement Unmeasured(const Offer& offer) {
  const Estimate& estimate = offer.estimate;
  if (!estimate.load) return {};
  const std::string_view name =
      estimate.priced_as.empty() ? offer.candidate->name : estimate.priced_as;
  const Rate& rate = *offer.contender->backend->RateOf(name, offer.contender->cpu);
  return {
      .priced_as = std::string(name),
      .load = *estimate.load,
      .unrated_ns = ExpectedNs(offer) - rate.CostOf(*estimate.load).nanoseconds() - rate.call_ns};
}

}  // namespace

const Offer* Explorer::Untried(const Computation& computation) const {
  const double limit = kHopeless * ExpectedNs(computation);
  for (const Offer& offer : computation.offers) {
    if (offer.accepts() && ExpectedNs(offer) <= limit && !tried_.contains({computation, offer}))
      return &offer;
  }
  return nullptr;
}

bool Explorer::HasUntriedParts(const Computation& computation) const {
  return IsWorthSplitting(computation) &&
         std::ranges::any_of(computation.parts, [&](const Computation& part) {
           return Untried(part) != nullptr || HasUntriedParts(part);
         });
}

void Explorer::Steer(Computation& computation) {
  if (const Offer* offer = Untried(computation)) {
    trying_.emplace(computation, *offer);
    ShunAllBut(offer, computation);
    ShunParts(computation);
  } else if (HasUntriedParts(computation)) {
    ShunAllBut(nullptr, computation);
    for (Computation& part : computation.parts) Steer(part);
  }
}

Kernel Explorer::Watch(Kernel kernel, const Computation& computation, const Offer& offer,
                       bool is_copy) {
  Account& account = accounts_.try_emplace({computation, offer}, Unmeasured(offer)).first->second;
  return [this, &account, is_copy, kernel = std::move(kernel)](const Call& call) {
    const auto start = std::chrono::steady_clock::now();
    kernel(call);
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    const std::scoped_lock lock(mutex_);
    account.ns += time.count();
    account.calls += is_copy ? 0 : 1;
  };
}

void Explorer::EndRun(std::optional<double> slowdown) {
  for (auto& [trial, account] : accounts_) {
    if (slowdown && account.calls > 0)
      account.samples.emplace_back(*slowdown,
                                   account.ns / static_cast<double>(account.calls) / *slowdown);
    account.ns = 0;
    account.calls = 0;
  }
}

// A candidate that could not be made counts as tried, and has no time.
void Explorer::EndRound() {
  for (auto& [trial, account] : accounts_) {
    if (account.samples.empty() || !trying_.contains(trial)) continue;
    std::ranges::sort(account.samples);
    const auto quieter_half = std::span(account.samples).first((account.samples.size() + 1) / 2);
    std::ranges::sort(quieter_half, {}, &std::pair<double, double>::second);
    account.measurement.ns = quieter_half[(quieter_half.size() - 1) / 2].second;
    measurements_.emplace(trial, account.measurement);
  }
  tried_.merge(trying_);
  trying_.clear();
  accounts_.clear();
}

}  // namespace sluice
