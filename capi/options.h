// Reads the C API's lists of "name=value". Each function throws an Error for a bad one.

#pragma once

#include <optional>

#include "core/session/session.h"
#include "core/threading/threads.h"

namespace sluice::capi {

ThreadOptions ParseThreadOptions(const char* const* list);
std::optional<bool> ParseInfoOptions(const char* const* list);  // Gives onednn.
SessionOptions ParseSessionOptions(const char* const* list);
RunOptions ParseRunOptions(const char* const* list);

}  // namespace sluice::capi
