#include "scores.h"

namespace app {

// Never called: the switch is off where the feature is not built.
absl::Status ScoreWithOneDnn(const Problem& /*problem*/, sluice::Team& /*team*/) {
  return absl::UnimplementedError("oneDNN is not built");
}

}  // namespace app
