#include "core/planner/schedule.h"

#include <algorithm>
#include <numeric>

namespace sluice {
namespace {

constexpr double kLoopOverheadNs = 1500;
constexpr double kLeastGain = 0.9;

// Cuts the graph into chains, and puts each in the first wave after those that feed it.
std::vector<Wave> FindWaves(const TypedGraph& graph, std::span<const Choice> choices) {
  struct Position {
    size_t wave = 0;
    size_t branch = 0;
  };
  std::vector<int> producers(graph.values.size(), -1);
  const std::vector<int> readers = CountReaders(graph, choices);
  std::vector<Position> positions;
  std::vector<Wave> waves;
  for (int index = 0; index < std::ssize(choices); ++index) {
    for (const ValueId output : choices[index].computation->outputs) producers[output] = index;
    size_t first_wave = 0;
    std::vector<ValueId> computed;
    for (const Operand operand : choices[index].computation->inputs) {
      const ValueId input = operand.id();
      if (producers[input] < 0) continue;
      first_wave = std::max(first_wave, positions[producers[input]].wave + 1);
      computed.push_back(input);
    }
    if (computed.size() == 1 && readers[computed[0]] == 1) {
      positions.push_back(positions[producers[computed[0]]]);
    } else {
      waves.resize(std::max(waves.size(), first_wave + 1));
      positions.push_back({first_wave, waves[first_wave].size()});
      waves[first_wave].emplace_back();
    }
    waves[positions.back().wave][positions.back().branch].push_back(index);
  }
  return waves;
}

bool RunsSideBySide(const Wave& wave, std::span<const Choice> choices, const Team& team,
                    bool asked) {
  double in_turn = 0;
  double total = 0;
  double longest = 0;
  for (const Branch& branch : wave) {
    double alone = 0;
    for (const int index : branch) {
      const Cost cost = choices[index].work();
      const int width = team.WidthFor(cost);
      alone += cost.nanoseconds();
      in_turn += cost.nanoseconds() / width + (width > 1 ? kLoopOverheadNs : 0);
    }
    total += alone;
    longest = std::max(longest, alone);
  }
  if (asked) return longest < total;
  return std::max(longest, total / team.width()) + kLoopOverheadNs < kLeastGain * in_turn;
}

}  // namespace

std::vector<Wave> Schedule(const TypedGraph& graph, std::span<const Choice> choices,
                           const Team& team, std::optional<int> inter_op) {
  if (team.width() > 1 && inter_op != 1) {
    std::vector<Wave> waves;
    bool any_side_by_side = false;
    for (Wave& wave : FindWaves(graph, choices)) {
      if (RunsSideBySide(wave, choices, team, inter_op.has_value())) {
        any_side_by_side = true;
        waves.push_back(std::move(wave));
      } else {
        for (Branch& branch : wave) waves.push_back({std::move(branch)});
      }
    }
    if (any_side_by_side) return waves;
  }
  Branch all(choices.size());
  std::iota(all.begin(), all.end(), 0);
  return {{std::move(all)}};
}

}  // namespace sluice
