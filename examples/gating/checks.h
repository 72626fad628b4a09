#pragma once

namespace app {

// False only if the audit is built, is on, and finds the result bad.
bool PassesAudit(double result);

}  // namespace app
