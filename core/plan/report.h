// How nodes are given to kernels, and what a run can tell about it. Part of the session's API.

#pragma once

#include "core/planner/report.h"
#include "core/session/placement.h"
