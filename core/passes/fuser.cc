#include "core/passes/fuser.h"

#include "core/passes/patterns.h"

namespace sluice {
namespace {

// A larger graph is an unrolled one, which is unlikely to come again.
constexpr int kMostComputationsKept = 100'000;
constexpr size_t kMostOutlinesKept = 4;

}  // namespace

struct Fuser::Findings {
  explicit Findings(const Outline& graph) : outline(graph) {
    for (const auto match : {MatchLayerNorms, MatchGelus, MatchSwishes, MatchEpilogues,
                             MatchDynamicProducts, MatchQuantizedSums, MatchQuantizedAverages,
                             MatchChains, MatchAttention, MatchDepthwiseBlocks}) {
      match(graph, matches);
    }
  }

  Outline outline;
  std::vector<Match> matches;
};

void Fuser::Fuse(TypedGraph& graph, const Environment& environment) const {
  Regrouping regrouping(graph, environment);
  std::shared_ptr<const Findings> findings;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& known : recent_) {
      if (known->outline == regrouping.outline()) findings = known;
    }
    if (!findings) {
      findings = std::make_shared<const Findings>(regrouping.outline());
      ++searches_;
      if (findings->outline.computations() <= kMostComputationsKept) recent_.push_back(findings);
      if (recent_.size() > kMostOutlinesKept) recent_.erase(recent_.begin());
    }
  }
  for (const Match& match : findings->matches) match(regrouping);
  std::move(regrouping).Finish();
}

int64_t Fuser::searches() const {
  const std::scoped_lock lock(mutex_);
  return searches_;
}

}  // namespace sluice
