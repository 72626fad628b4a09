#include "total.h"

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace {

bool CellSays(const char* variable, std::string_view value) {
  const char* claim = std::getenv(variable);
  return claim != nullptr && claim == value;
}

bool Expect(bool holds, std::string_view what) {
  if (!holds) std::cerr << "expected that " << what << '\n';
  return holds;
}

}  // namespace

int main() {
  const bool is_double = CellSays("SLUICE_CELL_VARIANT_PRECISION", "double");
  const bool is_audited = CellSays("SLUICE_CELL_SWITCH_AUDIT", "on");
  const bool is_strict = is_audited && CellSays("SLUICE_CELL_VARIANT_AUDIT", "lab");
  const bool passed =
      Expect(app::Total({1e8F, 1, -1e8F}) == (is_double ? 1 : 0), "a double alone keeps the 1") &&
      Expect(app::Total({NAN}).has_value() != is_audited, "an audit alone rejects NaN") &&
      Expect(app::Total({INFINITY}).has_value() != is_strict, "the lab alone rejects infinity");
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
