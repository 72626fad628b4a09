// Work that is over before the scheduler could have given it a thread.

#pragma once

#include "core/threading/team.h"

namespace sluice {

// Whether the caller may do `work` at once, outside the budget. Takes no lock. It is false until
// the process's settings have been read, so that a bad one is still reported.
bool IsTooSmallToLease(const Cost& work);

}  // namespace sluice
