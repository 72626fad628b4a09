#include "core/threading/openmp_width.h"
#include "core/threading/per_thread.h"
#include "kernels/onednn/invalid_flag.h"
#include "kernels/onednn/threads.h"

namespace sluice {
namespace {

struct OwnStream {
  dnnl::stream stream = dnnl::stream(OneDnnEngine());
};

}  // namespace

OneDnnThreads::OneDnnThreads(Team& team)
    : team_(team),
      stream_(PerThread<OwnStream>().stream),
      outer_width_(ExchangeOpenMpWidth(team.width())) {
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
