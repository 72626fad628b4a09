// JSON output.

#pragma once

#include <iostream>

#include "core/json/json.h"

namespace sluice::cli {

inline void Print(const Json& json) { std::cout << Dump(json) << '\n'; }

}  // namespace sluice::cli
