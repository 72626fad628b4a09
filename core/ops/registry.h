// The ops that a session knows, by name.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/ops/definition.h"

namespace sluice {

// Copies share their definitions.
class OpRegistry {
 public:
  // Takes the place of any op of that name.
  OpDefinition& Define(std::string_view name, int first_opset = 1);

  // For passes and expansions to emit. No model can name it.
  OpDefinition& DefinePrivate(std::string_view name);

  // These give null if there is none.
  const OpDefinition* Find(std::string_view name) const;
  const OpDefinition* FindPrivate(std::string_view name) const;

  // Of a node that is known to have one.
  const OpDefinition& DefinitionOf(const Node& node) const {
    return *(node.recast_as.empty() ? Find(node.op) : FindPrivate(node.recast_as));
  }

  // The public ones, in alphabetical order.
  std::vector<const OpDefinition*> All() const;

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using ByName =
      std::unordered_map<std::string, std::shared_ptr<OpDefinition>, NameHash, std::equal_to<>>;

  ByName definitions_;
  ByName private_definitions_;
};

}  // namespace sluice
