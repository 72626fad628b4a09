#include "core/eager/destination.h"

#include "core/error/error.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"
#include "core/threading/small_work.h"
#include "core/threading/thread_state.h"
#include "core/threading/threads.h"

namespace sluice::eager {

Layout ResultLayout(const Output& output, Layout preferred) {
  if (kBoxed.contains(preferred.dtype)) Unsupported("an eager operation on ", preferred.dtype);
  if (!output.into) {
    if (output.contiguous) return Contiguous(preferred.dtype, std::move(preferred.shape));
    return preferred;
  }
  const Tensor& into = *output.into;
  Require(into.dtype() == preferred.dtype && into.shape() == preferred.shape, "the output is ",
          into.dtype(), Dims{into.shape()}, ": expected ", preferred.dtype, Dims{preferred.shape});
  Require(!MayOverlapItself(into.layout()),
          "the output overlaps itself, or its axes interleave: its shape is ", Dims{into.shape()},
          " and its strides are ", Dims{into.strides()});
  Require(!output.contiguous || into.is_contiguous(),
          "a contiguous result was asked for, but the output is not");
  return into.layout();
}

Tensor Destination(const Output& output, const Layout& layout) {
  return output.into ? *output.into : NewTensor(layout);
}

void Compute(const Cost& cost, absl::FunctionRef<void(Team&)> work) {
  if (IsTooSmallToLease(cost)) {
    const ScopedFloatMode float_mode(/*flush_denormals=*/false);
    SerialTeam alone;
    return work(alone);
  }
  OrThrow(OrThrow(ThreadShare::Create({}))
              .Run([&](Team& team) { return Catching([&] { work(team); }); }, {.work = cost}));
}

}  // namespace sluice::eager
