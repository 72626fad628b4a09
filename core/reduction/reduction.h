// Sum, mean, product, minimum and maximum over any axes of a strided tensor.
//
// The elements of each result are cut into leaves, which are combined in a binary tree. The leaves
// and the tree follow from the layout alone, and threads take whole subtrees, so a sum is pairwise
// and has the same bits on any number of threads.

#pragma once

#include "core/elementwise/function.h"
#include "core/iterator/loop_nest.h"
#include "core/reduction/fold.h"
#include "core/threading/team.h"

namespace sluice {

class Reduction {
 public:
  // `output` has the input's rank, with size 1 along the reduced axes, and any type.
  Reduction(Reducer reducer, const Layout& input, const Layout& output);

  Cost cost() const { return group_cost_ * static_cast<double>(groups_); }

  // The two must not overlap. Thread-safe.
  void Run(const void* input, void* output, Team& team) const;

 private:
  class Worker;

  Reducer reducer_;
  DType accumulator_;
  int64_t input_size_;
  int64_t accumulator_size_;
  int64_t output_size_;
  Folds folds_;
  TypedFunction load_;  // The casts, where types differ.
  TypedFunction store_;

  // A leaf is a tile: up to `depth_` elements of the innermost reduced loop, for each of up to
  // `width_` results along the innermost kept loop. Those results are a group.
  Loop reduced_;
  Loop kept_;
  int64_t depth_ = 1;
  int64_t width_ = 1;
  bool along_ = false;  // The reduced loop is the one that runs along memory.
  // For a single result, a leaf joins up to `joined_` short lines along the next reduced loop.
  Loop outer_;
  int64_t joined_ = 1;
  LoopNest leaf_loops_;
  LoopNest group_loops_;
  int64_t elements_ = 0;  // In each result.
  int64_t leaves_ = 0;
  int64_t groups_ = 0;
  Cost group_cost_;
};

// The axes of `input`, outermost first, that `output` reduces or that it keeps.
std::vector<int64_t> AxesInMemoryOrder(const Layout& input, const Layout& output, bool reduced);

}  // namespace sluice
