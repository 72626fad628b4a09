#include "core/ops/registry.h"

#include <algorithm>

namespace sluice {
namespace {

OpDefinition& Add(auto& definitions, std::string_view name, int first_opset) {
  return *(definitions[std::string(name)] =
               std::make_shared<OpDefinition>(std::string(name), first_opset));
}

const OpDefinition* FindIn(const auto& definitions, std::string_view name) {
  const auto found = definitions.find(name);
  return found == definitions.end() ? nullptr : found->second.get();
}

}  // namespace

OpDefinition& OpRegistry::Define(std::string_view name, int first_opset) {
  return Add(definitions_, name, first_opset);
}

OpDefinition& OpRegistry::DefinePrivate(std::string_view name) {
  return Add(private_definitions_, name, 1);
}

const OpDefinition* OpRegistry::Find(std::string_view name) const {
  return FindIn(definitions_, name);
}

const OpDefinition* OpRegistry::FindPrivate(std::string_view name) const {
  return FindIn(private_definitions_, name);
}

std::vector<const OpDefinition*> OpRegistry::All() const {
  std::vector<const OpDefinition*> all;
  for (const auto& [name, definition] : definitions_) all.push_back(definition.get());
  std::ranges::sort(all, {}, &OpDefinition::name);
  return all;
}

}  // namespace sluice
