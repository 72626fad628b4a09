#pragma once

#include <span>

namespace app {

// False only if the audit is built, is on, and finds a bad score.
bool PassesAudit(std::span<const float> scores);

}  // namespace app
