// Each set is defined twice, with its ops and without, and the linker is given one.

#pragma once

namespace sluice {

class Backend;
class OpRegistry;

// Both are null in a build that lacks the set.
struct OpSet {
  void (*define)(OpRegistry&) = nullptr;
  void (*offer)(Backend&) = nullptr;  // Also null if other kernels serve all its ops.
};

OpSet VendorOps();
OpSet ClassicalOps();

}  // namespace sluice
