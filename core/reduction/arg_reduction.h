// Where the minimum or maximum lies, over any axes of a strided tensor.

#pragma once

#include "core/iterator/loop_nest.h"
#include "core/reduction/fold.h"
#include "core/threading/team.h"

namespace sluice {

// A result counts through the reduced axes in row-major order. A NaN beats every number, and of
// equals the first wins, or the last if `prefer_last`.
class ArgReduction {
 public:
  // `reducer` is kMin or kMax. `output` is int64, with size 1 along the reduced axes. The input
  // is not of a half type. Throws Error if a reduced axis is empty.
  ArgReduction(Reducer reducer, bool prefer_last, const Layout& input, const Layout& output);

  Cost cost() const;
  void Run(const void* input, void* output, Team& team) const;

 private:
  template <class T>
  class Search;

  bool maximum_;
  bool prefer_last_;
  DType dtype_;
  LoopNest reduced_;  // Steps through the input, and through the index.
  LoopNest groups_;   // Steps through the input and the output, `width_` results at a time.
  Loop kept_;
  int64_t width_ = 1;
};

}  // namespace sluice
