#include "core/passes/passes.h"

namespace sluice {

void Fuse(TypedGraph& graph, const Environment& environment) {
  const Registry& registry = *environment.registry;
  FuseLayerNorm(graph, registry);
  FuseGelu(graph, registry);
  FuseEpilogues(graph);
  FuseElementwise(graph);

  // The rest have stock kernels only, and would hide their nodes from oneDNN.
  if (!environment.onednn_off && environment.placement == Placement::kOneDnn) return;
  FuseAttention(graph, registry);
  FuseBottlenecks(graph, registry);
}

}  // namespace sluice
