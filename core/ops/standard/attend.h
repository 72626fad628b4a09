// What every attention op comes down to, for their expansions to call.

#pragma once

#include "core/ops/standard/groups.h"

namespace sluice {

// Its matrices are [batch, heads, length, size]. Neighbouring query heads may share a head of the
// keys and values. All that follows `values` may be left out.
struct Attending {
  Operand queries;
  Operand keys;
  Operand values;
  Operand mask;  // Bools, or else addends. It broadcasts to [batch, heads, queries, keys].

  // These two are int64, with one value for all of the batch or one for each entry.
  Operand first_position;  // Of the first query, among the keys; 0 otherwise.
  Operand key_counts;      // The keys after so many are padding.

  Operand sinks;  // A logit for each head, or one for all, that joins the softmax and has no value.
  ops::KeyWindow window;
  std::optional<double> scale;
  double cap = 0;  // If positive, a score x becomes cap * tanh(x / cap).
  bool weighs_in_float64 = false;
};

// A query that sees no key gets zeros. For float32, no mask or scores are built.
Operand Attend(const Attending& attending);

// For a model that asks for the scores. Each is [batch, heads, queries, keys] but the last.
struct AttentionSteps {
  Operand scaled;
  Operand capped;
  Operand masked;
  Operand weights;
  Operand result;
};

AttentionSteps AttendInSteps(const Attending& attending);

// From [batch, length, heads * size] to such a matrix, and back.
Operand SplitHeads(Operand x, int64_t heads);
Operand JoinHeads(Operand x);

// `fresh` alone if there is no past.
Operand AppendToCache(Operand past, Operand fresh);

}  // namespace sluice
