// Adds the numbers on standard input.

#include <iostream>
#include <iterator>

#include "audit_switch.h"
#include "total.h"

int main() {
  const sluice::SwitchReading audit = sluice::ReadSwitch(app::kAudit);
  if (!audit.error.empty()) {
    std::cerr << audit.error << '\n';
    return 2;
  }
  std::cerr << "the audit is " << audit.reason << '\n';

  const auto total = app::Total({std::istream_iterator<float>(std::cin), {}});
  if (!total) {
    std::cerr << "the total failed the audit\n";
    return 1;
  }
  std::cout << *total << '\n';
}
