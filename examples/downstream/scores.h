// Scores items against a query: one matrix-vector product.

#pragma once

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/threading/team.h"

namespace app {

struct Problem {
  std::span<const float> items;  // A row for each score.
  std::span<const float> query;
  std::span<float> scores;
};

// Returns the name of the kernel that ran.
absl::StatusOr<std::string_view> Score(const Problem& problem);

// Which of its two definitions is linked depends on the variant.
absl::Status ScoreWithOneDnn(const Problem& problem, sluice::Team& team);

}  // namespace app
