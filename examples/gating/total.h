#pragma once

#include <optional>
#include <vector>

namespace app {

// The sum, or nothing if the audit rejects it.
std::optional<double> Total(const std::vector<float>& values);

}  // namespace app
