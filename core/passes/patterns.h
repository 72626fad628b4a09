// The patterns, in the order in which they form their groups. A later one may take the groups of
// an earlier one as its members.

#pragma once

#include <vector>

#include "core/passes/regrouping.h"

namespace sluice {

// The single ops in what exporters write out as arithmetic.
void MatchLayerNorms(const Outline& graph, std::vector<Match>& matches);
void MatchGelus(const Outline& graph, std::vector<Match>& matches);
void MatchSwishes(const Outline& graph, std::vector<Match>& matches);

// A convolution or matmul, with the bias, residual Add and Relu or Clip that follow it. A float one
// may end with another activation instead, and one of 8-bit operands with a QuantizeLinear.
void MatchEpilogues(const Outline& graph, std::vector<Match>& matches);

// The groups of core/ops/standard/quantization.h.
void MatchDynamicProducts(const Outline& graph, std::vector<Match>& matches);
void MatchQuantizedSums(const Outline& graph, std::vector<Match>& matches);
void MatchQuantizedAverages(const Outline& graph, std::vector<Match>& matches);

// Elementwise ops, as one pass over memory.
void MatchChains(const Outline& graph, std::vector<Match>& matches);

// The groups of core/ops/standard/groups.h.
void MatchAttention(const Outline& graph, std::vector<Match>& matches);
void MatchDepthwiseBlocks(const Outline& graph, std::vector<Match>& matches);

}  // namespace sluice
