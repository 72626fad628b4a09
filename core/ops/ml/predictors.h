// What is left of linear models and SVMs once their products have become standard ops. Every
// operand but the labels is float32.

#pragma once

#include "core/ops/ml/scoring.h"
#include "core/ops/parameters.h"

namespace sluice::ml {

// Gives the final scores of each row, and its label if there are labels.
struct Decide {
  Outputs outputs;
  Operand raw_scores;
  Operand labels;
  Scoring scoring;
};

// Holds a contest between each two classes, as LIBSVM does. Gives the label with the most wins, and
// either the score of each contest or, with slopes and offsets, the probability of each class.
struct Vote {
  Outputs outputs;
  Operand similarities;  // [rows, support vectors]
  Operand coefficients;  // [classes - 1, support vectors]
  Operand labels;
  Operand intercepts;  // These three have a value for each contest.
  Operand slopes;
  Operand offsets;
  Ints starts;  // Of each class's support vectors, and then their end.
};

}  // namespace sluice::ml
