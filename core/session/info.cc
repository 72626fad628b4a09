#include "core/session/info.h"

#include "config/onednn.h"
#include "core/session/assembly.h"
#include "core/simd/isa.h"

namespace sluice {

absl::StatusOr<RuntimeInfo> GetRuntimeInfo(std::optional<bool> onednn) {
  return Catching([&] {
    RuntimeInfo info = {OneDnnFeature(), OrThrow(ResolveSwitch(OneDnnFeature(), onednn)),
                        OrThrow(CurrentThreadSettings()), std::string(IsaName())};
    const Assembly assembly({.onednn = onednn}, BuiltinOps());  // It checks the library too.
    info.cpu_class = Name(assembly.contenders().front().cpu);
    return info;
  });
}

absl::StatusOr<std::vector<OpInfo>> ListOps(std::optional<bool> onednn) {
  return Catching([&] {
    const Assembly assembly({.onednn = onednn}, BuiltinOps());
    std::vector<OpInfo> ops;
    for (const OpDefinition* op : assembly.ops().All()) {
      const DTypeSet types = op->inputs().empty()
                                 ? kAllTypes
                                 : op->inputs()[op->main_input()].traits.types.value_or(kAllTypes);
      OpInfo& info = ops.emplace_back(op->name(), types.members());
      const std::string_view computed_by = op->behaviour().computed_by;
      const OpDefinition& worker = computed_by.empty() ? *op : *assembly.ops().Find(computed_by);
      for (const Contender& contender : assembly.contenders()) {
        // The first runs every op, if only through its expansion.
        if (info.backends.empty() ||
            !contender.backend->CandidatesFor(worker.behaviour().kind, worker.name()).empty()) {
          info.backends.push_back(contender.backend->name());
        }
      }
    }
    return ops;
  });
}

}  // namespace sluice
