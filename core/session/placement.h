// How a session gives nodes to its back ends.

#pragma once

#include <cstdint>

namespace sluice {

enum class Placement : uint8_t {
  kAuto,    // The kernel expected to be fastest, by a fixed rule.
  kOneDnn,  // oneDNN wherever it supports the node, provided that the switch is on.
};

}  // namespace sluice
