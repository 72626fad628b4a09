// A graph for one set of input shapes: every value has a type, composites are expanded, and what
// depends on constants and shapes alone is folded.

#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/planner/environment.h"

namespace sluice {

// One candidate's answer for one computation.
struct Offer {
  const Contender* contender = nullptr;
  const Candidate* candidate = nullptr;
  Estimate estimate;

  // A Steering sets these.
  std::optional<double> measured_ns;
  bool shunned = false;  // Any other way of computing the node comes first.

  bool accepts() const { return estimate.declined.empty(); }
};

// What one kernel may compute: a node, a piece of a node's expansion, or a group of those.
struct Computation {
  std::string_view op;           // Empty for a group that is no one op.
  const Node* origin = nullptr;  // The model's node that it stands for.
  std::string_view shown_as;     // Its op in reports, if that is not its origin's.
  Parameters parameters;
  Operands inputs;  // Once for each time that a kernel reads them.
  absl::InlinedVector<ValueId, 4> outputs;
  std::vector<Offer> offers;

  // Of a group: the same work in separate steps, in order. The planner takes one or the other.
  std::vector<Computation> parts;

  std::string_view shown_op() const { return shown_as.empty() ? origin->op : shown_as; }

  // It is a view, or its outputs are all empty.
  bool needs_no_kernel() const;
};

struct TypedGraph {
  std::deque<TypedValue> values;
  std::vector<Computation> computations;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;

  // Removes the computations and constants that no output depends on.
  void RemoveUnused();
};

bool AllEmpty(const Outputs& outputs);

// Refuses a huge view too: it takes no memory, but whatever reads it would take for ever.
void CheckSizes(const Outputs& outputs);

}  // namespace sluice
