// The main() of every matrix_test.

#pragma once

#include "config/feature.h"

namespace sluice {

// Runs the GoogleTest cases. Fails if the binary or its switch is not what the cell claims, and
// if no case ran: a test that does not apply to a cell says so with `only` in its BUILD file.
int RunMatrixTests(const Feature& feature, int argc, char** argv);

}  // namespace sluice
