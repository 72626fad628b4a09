#include "core/threading/openmp_width.h"

#include <omp.h>

#include <utility>

#include "core/threading/thread_state.h"

namespace sluice {

int ExchangeOpenMpWidth(int width) {
  thread_local bool known_to_openmp = false;
  const std::vector<int> cpus =
      std::exchange(known_to_openmp, true) ? std::vector<int>() : Affinity();
  const int previous = omp_get_max_threads();
  if (width != previous) omp_set_num_threads(width);
  SetAffinity(cpus);
  return previous;
}

}  // namespace sluice
