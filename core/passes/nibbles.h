// The constants of int4 and uint4, which the reader leaves packed behind a node.

#pragma once

#include <optional>

#include "core/ops/registry.h"
#include "core/passes/wiring.h"

namespace sluice {

struct Nibbles {
  ValueId bytes = kAbsent;  // Of all its values in a row, low bits first.
  Shape shape;
  bool is_signed = false;
};

// None if `value` is no such constant.
std::optional<Nibbles> NibblesBehind(ValueId value, const Wiring& wiring, const OpRegistry& ops);

}  // namespace sluice
