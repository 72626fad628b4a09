#include "scores.h"

#include <Eigen/Core>

#include "absl/status/status_macros.h"
#include "config/onednn.h"
#include "core/threading/threads.h"

namespace app {
namespace {

absl::Status ScoreWithEigen(const Problem& problem, sluice::Team& team) {
  using Vector = Eigen::Map<const Eigen::VectorXf>;
  const int64_t length = std::ssize(problem.query);
  const sluice::Cost row_cost = {.bytes = static_cast<double>(problem.query.size_bytes())};
  team.ParallelFor(std::ssize(problem.scores), row_cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      problem.scores[row] =
          Vector(&problem.items[row * length], length).dot(Vector(problem.query.data(), length));
    }
  });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string_view> Score(const Problem& problem) {
  ABSL_ASSIGN_OR_RETURN(const sluice::SwitchState onednn,
                        sluice::ResolveSwitch(sluice::OneDnnFeature()));
  ABSL_ASSIGN_OR_RETURN(const sluice::ThreadShare threads,
                        sluice::ThreadShare::Create({.max_threads = 2}));
  const auto kernel = onednn.enabled ? ScoreWithOneDnn : ScoreWithEigen;
  ABSL_RETURN_IF_ERROR(threads.Run([&](sluice::Team& team) { return kernel(problem, team); }));
  return onednn.enabled ? "onednn" : "eigen";
}

}  // namespace app
