// Compiled once for each set of macros, with SIZES naming the function.

#include <cstddef>
#include <vector>

#include "core/eager/eager.h"
#include "core/session/info.h"
#include "core/session/session.h"

namespace sluice {
namespace {

template <class... Types>
std::vector<size_t> Measure() {
  return {sizeof(Types)..., alignof(Types)...};
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): layout_test.cc declares it.
std::vector<size_t> SIZES() {
  return Measure<Tensor, TensorSpec, Session, SessionOptions, RunOptions, RunLimits, NodeReport,
                 NodeEvent, CacheStats, CustomOp, CustomNode, CustomCall, Team, ThreadShare,
                 ThreadSettings, RuntimeInfo, Feature, SwitchState, eager::Output,
                 eager::KernelOptions, absl::StatusOr<Session>>();
}

}  // namespace sluice
