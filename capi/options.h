// Reads the C API's lists of "name=value". Each function throws an Error for a bad one.

#pragma once

#include "core/session/session.h"
#include "core/threading/threads.h"

namespace sluice::capi {

ThreadOptions ParseThreadOptions(const char* const* list);
SessionOptions ParseSessionOptions(const char* const* list);
RunOptions ParseRunOptions(const char* const* list);

}  // namespace sluice::capi
