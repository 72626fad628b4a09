#include "core/session/info.h"

#include "config/onednn.h"
#include "core/simd/isa.h"
#include "kernels/builtin.h"

namespace sluice {

absl::StatusOr<RuntimeInfo> GetRuntimeInfo(std::optional<bool> onednn) {
  return Catching([&] {
    RuntimeInfo info = {OneDnnFeature(), OrThrow(ResolveSwitch(OneDnnFeature(), onednn)),
                        OrThrow(CurrentThreadSettings()), std::string(IsaName())};
    BuiltinRegistry(info.onednn_switch.enabled);  // Checks the library.
    return info;
  });
}

absl::StatusOr<std::vector<OpInfo>> ListOps(std::optional<bool> onednn) {
  return Catching([&] {
    const Registry& registry =
        BuiltinRegistry(OrThrow(ResolveSwitch(OneDnnFeature(), onednn)).enabled);
    std::vector<OpInfo> ops;
    for (const auto& [name, row] : registry.rows()) {
      ops.push_back({std::string(name), row.types.members(), {"stock"}});
      const OpRow* worker = row.computed_by.empty() ? &row : registry.Find(row.computed_by);
      if (worker->onednn) ops.back().backends.emplace_back("onednn");
    }
    return ops;
  });
}

}  // namespace sluice
