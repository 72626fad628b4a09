#include "core/elementwise/copy.h"

#include "core/elementwise/formula_loop.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice {

void CopyInto(const Tensor& source, const Tensor& target, Team& team) {
  FormulaLoop(Broadcast(source.layout(), target.shape()), target.layout())
      .Run(source.data(), target.data(), team);
}

Tensor CopyAs(const Tensor& source, DType dtype, Team& team) {
  Tensor target = NewTensor(dtype, source.shape());
  CopyInto(source, target, team);
  return Owned(std::move(target));
}

Tensor AsContiguous(const Tensor& source, DType dtype) {
  if (source.dtype() == dtype && source.is_contiguous()) return source;
  SerialTeam alone;
  return CopyAs(source, dtype, alone);
}

}  // namespace sluice
