// The words for the precisions, which are the same in every front end.

#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "core/backend/precision.h"
#include "core/error/error.h"

namespace sluice {

inline constexpr std::array<std::string_view, 3> kPrecisionNames = {"highest", "high", "bfloat16"};

inline std::string_view Name(Precision precision) {
  return kPrecisionNames.at(static_cast<size_t>(precision));
}

// `option` is as the user spelt it.
inline Precision PrecisionNamed(std::string_view option, std::string_view name) {
  const auto* found = std::ranges::find(kPrecisionNames, name);
  Require(found != kPrecisionNames.end(), option, " is '", name,
          "': expected highest, high or bfloat16");
  return static_cast<Precision>(found - kPrecisionNames.begin());
}

}  // namespace sluice
