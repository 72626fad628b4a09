#include "core/threading/openmp_width.h"

#include <omp.h>

#include "core/threading/thread_state.h"

namespace sluice {

int ExchangeOpenMpWidth(int width) {
  thread_local bool known_to_openmp = false;
  const std::vector<int> cpus = known_to_openmp ? std::vector<int>() : Affinity();
  known_to_openmp = true;
  const int previous = omp_get_max_threads();
  if (width != previous) omp_set_num_threads(width);
  SetAffinity(cpus);
  return previous;
}

}  // namespace sluice
