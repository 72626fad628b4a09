// The ops that a session knows, by name.

#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/ops/definition.h"

namespace sluice {

// Copies share their definitions.
class OpRegistry {
 public:
  // Takes the place of any op of that name.
  OpDefinition& Define(std::string_view name, int first_opset = 1);

  // Null if there is none.
  const OpDefinition* Find(std::string_view name) const;

  // In alphabetical order.
  std::vector<const OpDefinition*> All() const;

 private:
  std::map<std::string, std::shared_ptr<OpDefinition>, std::less<>> definitions_;
};

}  // namespace sluice
