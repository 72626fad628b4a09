#include "core/threading/openmp_width.h"
#include "kernels/onednn/invalid_flag.h"
#include "kernels/onednn/threads.h"

namespace sluice {
namespace {

const dnnl::stream& ThisThreadsStream() {
  thread_local const dnnl::stream stream(OneDnnEngine());
  return stream;
}

}  // namespace

OneDnnThreads::OneDnnThreads(Team& team)
    : team_(team), stream_(ThisThreadsStream()), outer_width_(ExchangeOpenMpWidth(team.width())) {
  TakeInvalidFlag();
}

OneDnnThreads::~OneDnnThreads() { ExchangeOpenMpWidth(outer_width_); }

// The other threads' flags were cleared by the last call. At worst, one set since is a false alarm.
bool OneDnnThreads::SawInvalidOperation() const {
  if (team_.width() == 1) return TakeInvalidFlag();
  bool saw = false;
#pragma omp parallel reduction(|| : saw)
  saw = TakeInvalidFlag();
  return saw;
}

}  // namespace sluice
