#include "core/iterator/loop_nest.h"

#include <algorithm>

#include "core/tensor/layout.h"

namespace sluice {

LoopNest MakeLoopNest(std::span<const Layout> operands, std::span<const int64_t> order) {
  LoopNest loops;
  loops.reserve(order.size() + 2);
  for (size_t i = order.size(); i-- > 0;) {
    Loop loop = {.size = operands[0].shape[order[i]]};
    if (loop.size == 1) continue;
    for (const Layout& operand : operands) {
      loop.steps.push_back(operand.strides[order[i]] * SizeOf(operand.dtype));
    }
    const auto continues = [&](int64_t inner, int64_t outer) {
      return inner * loops.back().size == outer;
    };
    if (!loops.empty() && std::ranges::equal(loops.back().steps, loop.steps, continues)) {
      loops.back().size *= loop.size;
    } else {
      loops.push_back(std::move(loop));
    }
  }
  return loops;
}

Loop InTilesOf(Loop loop, int64_t tile) {
  loop.size = CeilDiv(loop.size, tile);
  for (int64_t& step : loop.steps) step *= tile;
  return loop;
}

int64_t CountIterations(std::span<const Loop> loops) {
  int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.size;
  return count;
}

}  // namespace sluice
