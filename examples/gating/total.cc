#include "total.h"

#include <numeric>

#include "checks.h"

namespace app {

#if APP_SUM_BITS == 64
using Sum = double;
#else
using Sum = float;
#endif

std::optional<double> Total(const std::vector<float>& values) {
  const Sum total = std::accumulate(values.begin(), values.end(), Sum{0});
  if (!PassesAudit(total)) return std::nullopt;
  return total;
}

}  // namespace app
