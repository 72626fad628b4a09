// Finds the weights as a file stores them, behind the node that turns them into float32.

#pragma once

#include "core/passes/conversions.h"

namespace sluice {

class StoredWeights {
 public:
  StoredWeights(Graph& graph, const Environment& environment)
      : graph_(graph),
        environment_(environment),
        wiring_(graph),
        conversions_(graph, environment) {}

  const Wiring& wiring() const { return wiring_; }
  const Conversions& conversions() const { return conversions_; }

  // The DequantizeLinear that makes `value`, or a Cast from half precision, which has no scale. It
  // sees through the Transpose of a constant matrix.
  Conversion Behind(ValueId value);

  // Whether the weights' scales vary by the columns or filters of `product`, if at all.
  bool VariesByColumnAtMost(const Conversion& weights, const Node& product) const;

 private:
  Conversion Widening(ValueId value) const;

  Graph& graph_;
  const Environment& environment_;
  Wiring wiring_;
  Conversions conversions_;
};

}  // namespace sluice
