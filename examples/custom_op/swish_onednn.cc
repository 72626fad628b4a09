#include "kernels/onednn/threads.h"
#include "swish.h"

namespace app {
namespace {

absl::StatusOr<sluice::CustomKernel> Make(const sluice::CustomNode& node, sluice::Team& team) {
  const Swish swish(node);
  if (swish.count < 64) return absl::UnimplementedError("the call would cost more than the work");

  const dnnl::memory::desc values({swish.count}, dnnl::memory::data_type::f32,
                                  dnnl::memory::format_tag::a);
  const sluice::OneDnnThreads creating(team);
  const dnnl::eltwise_forward primitive({sluice::OneDnnEngine(), dnnl::prop_kind::forward_inference,
                                         dnnl::algorithm::eltwise_swish, values, values,
                                         swish.beta});
  // Calls may overlap, which is safe for a primitive that needs no scratchpad.
  return [values, primitive](const sluice::CustomCall& call) {
    const dnnl::memory x(values, sluice::OneDnnEngine(), const_cast<void*>(call.inputs[0]));
    const dnnl::memory y(values, sluice::OneDnnEngine(), call.outputs[0]);
    const sluice::OneDnnThreads threads(call.team);
    primitive.execute(threads.stream(), {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
    return absl::OkStatus();
  };
}

}  // namespace

sluice::CustomKernelMaker OneDnnSwish() { return Make; }

}  // namespace app
