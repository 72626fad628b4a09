#include "core/backend/backend.h"

#include <algorithm>

namespace sluice {

void Backend::Add(std::type_index kind, Candidate candidate) {
  candidates_.emplace(kind, std::move(candidate));
}

const Rate* Backend::RateOf(std::string_view kernel, CpuClass cpu) const {
  const std::span<const Rate> rates = rates_ != nullptr ? rates_(cpu) : std::span<const Rate>();
  const auto found = std::ranges::find(rates, kernel, &Rate::kernel);
  return found != rates.end() ? &*found : nullptr;
}

absl::InlinedVector<const Candidate*, 8> Backend::CandidatesFor(std::type_index kind,
                                                                std::string_view op) const {
  absl::InlinedVector<const Candidate*, 8> found;
  for (auto [entry, end] = candidates_.equal_range(kind); entry != end; ++entry) {
    const std::vector<std::string_view>& ops = entry->second.traits.ops;
    if (ops.empty() || std::ranges::count(ops, op) > 0) found.push_back(&entry->second);
  }
  return found;
}

}  // namespace sluice
