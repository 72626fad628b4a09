// A registry with a session's own ops added.

#pragma once

#include <deque>
#include <span>
#include <string>

#include "core/registry/registry.h"
#include "core/session/custom_op.h"

namespace sluice {

class CustomRegistry {
 public:
  // Throws Error.
  CustomRegistry(Registry builtin, std::span<const CustomOp> ops);
  CustomRegistry(const CustomRegistry&) = delete;
  CustomRegistry& operator=(const CustomRegistry&) = delete;

  const Registry& registry() const { return registry_; }

 private:
  std::deque<std::string> names_;  // The rows point into them.
  Registry registry_;
};

}  // namespace sluice
