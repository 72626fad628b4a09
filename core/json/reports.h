// The text of `sluice info --json` and `sluice explain --json`, which the C API gives too.

#pragma once

#include <span>
#include <string>

#include "core/session/info.h"
#include "core/session/session.h"

namespace sluice {

std::string InfoJson(const RuntimeInfo& info);
std::string ExplainJson(std::span<const NodeReport> steps);

}  // namespace sluice
