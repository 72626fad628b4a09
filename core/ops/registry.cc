#include "core/ops/registry.h"

namespace sluice {

OpDefinition& OpRegistry::Define(std::string_view name, int first_opset) {
  return *(definitions_[std::string(name)] =
               std::make_shared<OpDefinition>(std::string(name), first_opset));
}

const OpDefinition* OpRegistry::Find(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? nullptr : found->second.get();
}

std::vector<const OpDefinition*> OpRegistry::All() const {
  std::vector<const OpDefinition*> all;
  for (const auto& [name, definition] : definitions_) all.push_back(definition.get());
  return all;
}

}  // namespace sluice
